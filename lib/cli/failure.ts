import { CommanderError } from 'commander';
import { MnemosyneException } from '../model/result.js';
import type { ErrorCode, ErrorDetail } from '../model/result.js';

export const EXIT = { done: 0, failed: 1, usage: 2, retry: 3, interrupted: 130 } as const;

export interface Failure {
  code: ErrorCode | 'Declined' | 'Interrupted' | 'Unexpected';
  message: string;
  detail?: ErrorDetail;
}

export class Declined extends Error {}

export function invalid(message: string): MnemosyneException {
  return new MnemosyneException('Validation', message);
}

/** Our own messages never quote the URL, but a mistyped argument or the user's module may. */
function withoutPasswords(text: string): string {
  return text
    .replace(/(postgres(?:ql)?:\/\/[^\s:]*:)\S*@/g, '$1***@')
    .replace(/(password=)[^\s&]+/g, '$1***');
}

/** Only the message is kept: an error's other fields may hold the connection string. */
export function toFailure(error: unknown, signal: AbortSignal): Failure {
  if (signal.aborted) return { code: 'Interrupted', message: 'interrupted' };
  const message = withoutPasswords(error instanceof Error ? error.message : String(error));
  if (error instanceof MnemosyneException)
    return { code: error.code, message, detail: error.detail };
  if (error instanceof CommanderError) {
    return { code: 'Validation', message: message.replace(/^error: /, '') };
  }
  return { code: error instanceof Declined ? 'Declined' : 'Unexpected', message };
}

const EXIT_CODES: Partial<Record<Failure['code'], number>> = {
  Validation: EXIT.usage,
  Unavailable: EXIT.retry,
  Conflict: EXIT.retry,
  Interrupted: EXIT.interrupted,
};

export function exitCodeOf({ code, detail }: Failure): number {
  if (detail?.misconfigured || detail?.permanent) return EXIT.failed;
  return EXIT_CODES[code] ?? EXIT.failed;
}
