import type { DatabaseError } from 'pg';
import { MnemosyneException } from '../../model/result.js';
import type { ErrorCode } from '../../model/result.js';

export const NOT_MIGRATED = 'schema not migrated: call MnemosyneMigrator.migrate()';

/** The SQLSTATEs with which our own routines report an expected failure. */
export const RAISED_STATES = {
  Validation: 'MN001',
  NotFound: 'MN002',
  InvalidState: 'MN003',
  Unavailable: 'MN004',
} as const;

const CONFLICT = /^(40001|40P01|55P03|23503)$/;
const CONNECTION_UNUSABLE = /^(08|57P|25006)/;
const OVERLOADED = /^(53|57014)/;
const MISSING_ROUTINE = /^(3F000|42883)$/;
/** Classes whose messages name objects. Others, such as 22 and P0, may quote a value. */
const VALUE_FREE_MESSAGE = /^(0A|23|25|28|3B|3D|3F|42|54|55)/;

/** A database error that is no expected failure, without the values that the original holds. */
export class UnexpectedDatabaseError extends Error {
  override readonly name = 'UnexpectedDatabaseError';

  constructor(
    readonly sqlState: string,
    serverMessage: string,
  ) {
    const reason = VALUE_FREE_MESSAGE.test(sqlState) ? serverMessage : 'see the server log';
    super(`PostgreSQL error ${sqlState}: ${reason}`);
  }
}

function fromServer(error: unknown): error is DatabaseError & { code: string } {
  const { severity, code } = error as Partial<DatabaseError>;
  return severity !== undefined && code !== undefined;
}

/** Whether the connection must be dropped. After 25006 it may lead to a demoted primary. */
export function breaksConnection(error: unknown): boolean {
  return !fromServer(error) || error.severity === 'FATAL' || CONNECTION_UNUSABLE.test(error.code);
}

/** Maps what the driver threw. The original is never attached: its fields hold row values. */
export function translateError(error: unknown): Error {
  if (!fromServer(error)) {
    const { message, code } = error as NodeJS.ErrnoException;
    // A socket error's message holds the server's address, and this one may reach HTTP clients.
    return new MnemosyneException('Unavailable', `database unreachable: ${code ?? message}`);
  }

  const { code: sqlState, message: serverMessage } = error;
  const raised = Object.entries(RAISED_STATES).find(([, state]) => state === sqlState);
  if (raised) return new MnemosyneException(raised[0] as ErrorCode, serverMessage);

  const detail = { sqlState, serverMessage };
  if (CONFLICT.test(sqlState)) {
    return new MnemosyneException('Conflict', 'lost to a concurrent transaction; retry', detail);
  }
  if (CONNECTION_UNUSABLE.test(sqlState) || OVERLOADED.test(sqlState)) {
    return new MnemosyneException('Unavailable', `database unavailable: ${serverMessage}`, detail);
  }
  // With a context, the missing object is one that an installed routine refers to: a bug.
  if (MISSING_ROUTINE.test(sqlState) && !error.internalQuery) {
    return new MnemosyneException('Unavailable', NOT_MIGRATED, detail);
  }
  return new UnexpectedDatabaseError(sqlState, serverMessage);
}
