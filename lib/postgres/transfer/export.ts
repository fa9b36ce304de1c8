import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import pgvector from 'pgvector';
import { MnemosyneException } from '../../model/result.js';
import type { CallOptions } from '../../store/call-options.js';
import { scopeRef, subjectRef } from '../../store/store.schemas.js';
import type { SessionOptions } from '../connection/database.js';
import { pingRoutine } from '../connection/ping.js';
import type { Session } from '../connection/session.js';
import type { Context } from '../context.js';
import { operation } from '../operation.js';
import { openRevisions } from '../reasonlets/revisions.js';
import type { StoredRevision } from '../reasonlets/revisions.js';
import { closeRoutine, fetchRoutine, openRoutine } from './export-routines.js';
import { FORMAT_VERSION, JSON_TEXT_FIELDS, SEALED_FIELDS } from './records.js';
import type { Row } from './records.js';

interface Owner {
  scope: string;
  subjectId?: string;
}

async function toRecord({ payloads }: Context, scope: string, row: Row): Promise<Row> {
  const owner = { scope, subjectId: (row.subjectId as string | null) ?? undefined };
  const record: Row = {};
  for (const [name, value] of Object.entries(row)) {
    if (value === null) continue;
    if (SEALED_FIELDS.has(name)) record[name] = await payloads.open(value as string, owner);
    else if (JSON_TEXT_FIELDS.has(name)) record[name] = JSON.parse(value as string);
    else if (name === 'encodedDigest')
      record.digest = await payloads.open(value as string, { scope });
    else if (name === 'revisions')
      record[name] = await openRevisions(payloads, scope, value as StoredRevision[]);
    else if (name === 'embedding') record[name] = pgvector.fromSql(value);
    else record[name] = value;
  }
  return record;
}

const toLine = (record: Row) => `${JSON.stringify(record)}\n`;

/** One export: a cursor, and the connection that it lives on. */
class Export {
  readonly stream: Readable;
  started = false;
  private readonly cursor = `mnemosyne_${randomUUID()}`;
  private session?: Session;
  private idleTimer?: NodeJS.Timeout;

  constructor(
    readonly context: Context,
    private readonly owner: Owner,
    readonly options: SessionOptions,
  ) {
    // No reading ahead: a reader that stops leaves no query under way in the caller's transaction.
    this.stream = Readable.from(this.onOwnSession(), { signal: options.signal, highWaterMark: 0 });
    // Readers hear of it themselves. Unheard, an abort of a forgotten stream would end the process.
    this.stream.on('error', () => undefined);
  }

  /** `fetch` gives the cursor's next rows, and whether more follow. */
  async *lines(session: Session, fetch = () => this.fetch(session)) {
    const { context, cursor, owner } = this;
    const model = await session.call(openRoutine, { cursor, ...owner });
    let { rows, more } = await fetch();
    const kind = owner.subjectId === undefined ? 'scope' : 'subject';
    const { dimensions } = context;
    const codec = context.payloads.encodes || undefined;
    yield toLine({ type: 'header', format: FORMAT_VERSION, kind, dimensions, model, codec });

    let records = 0;
    for (;;) {
      for (const row of rows) {
        this.idleTimer?.refresh();
        yield toLine(await toRecord(context, owner.scope, row));
      }
      records += rows.length;
      if (!more) break;
      ({ rows, more } = await fetch());
    }
    yield toLine({ type: 'end', records });
  }

  private async fetch(session: Session) {
    this.options.signal?.throwIfAborted();
    return session.call(fetchRoutine, { cursor: this.cursor, scope: this.owner.scope });
  }

  private async *onOwnSession() {
    this.started = true;
    const session = (this.session = await this.context.database.open(this.options));
    try {
      await session.begin();
      yield* this.lines(session, () => this.fetchAndWatch(session));
    } finally {
      await this.release(true);
    }
  }

  /** Lets go of the connection after the last rows, or when the reader has stopped for too long. */
  private async fetchAndWatch(session: Session) {
    const idleMs = session.settings.maintenanceTimeoutMs;
    if (!this.session) {
      throw new MnemosyneException('Unavailable', `the export was not read for ${idleMs} ms`);
    }
    clearTimeout(this.idleTimer);
    const { rows, more } = await this.fetch(session);
    if (more) this.idleTimer = setTimeout(() => void this.release(true), idleMs).unref();
    else await this.release(false);
    return { rows, more };
  }

  private async release(cursorIsOpen: boolean): Promise<void> {
    const { session } = this;
    const { manager } = this.options;
    clearTimeout(this.idleTimer);
    this.session = this.idleTimer = undefined;
    await session?.close();
    if (!cursorIsOpen || !session?.settings.joined) return;
    if (!manager?.queryRunner?.isTransactionActive) return;
    // Without the signal, which may be why this ends. A failed transaction drops the cursor itself.
    await this.context.database
      .call(closeRoutine, { cursor: this.cursor, scope: this.owner.scope }, { manager })
      .catch(() => undefined);
  }
}

const exportsByStream = new WeakMap<Readable, Export>();

/** The stream takes its connection and its snapshot at the first read, so an unread one is free. */
async function exportRecords(
  context: Context,
  owner: Owner,
  options?: CallOptions,
): Promise<Readable> {
  // Resolved now, as the stream may be read outside the caller's async context.
  const bound = await context.database.bind({ ...options, scope: owner.scope });
  await context.database.call(pingRoutine, {}, bound);
  const made = new Export(context, owner, bound);
  exportsByStream.set(made.stream, made);
  return made.stream;
}

export const exportScope = operation(scopeRef, exportRecords);
export const exportSubject = operation(subjectRef, exportRecords);

/**
 * Lets an import read an unread export of the same store on its own connection. Each waiting for a
 * second one would exhaust a small pool.
 */
export function takeOverExport(stream: Readable, context: Context, options: SessionOptions) {
  const source = exportsByStream.get(stream);
  if (source?.context !== context || source.started || stream.destroyed) return undefined;
  if (source.options.manager !== context.database.managerFor(options)) return undefined;
  // Another tenant's connection would not see the export's rows.
  const sameTenant = source.options.scope === options.scope;
  if (!sameTenant && context.database.routesByTenant(options)) return undefined;
  return (session: Session) => source.lines(session);
}
