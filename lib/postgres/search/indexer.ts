import { setImmediate } from 'node:timers/promises';
import { Logger } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import type { CallOptions } from '../../store/call-options.js';
import type { Database } from '../connection/database.js';
import { promoteInScopeRoutine } from './tiers.js';

/** A scope is checked for indexing after this many new cues. So few slow a search little. */
const CUES_PER_VISIT = 256;
const MOST_COUNTED_SCOPES = 10_000;

/** Moves the new cues of large scopes into the HNSW index, so that no write waits for that. */
export class Indexer {
  private readonly logger = new Logger('Mnemosyne');
  private readonly written = new Map<string, number>();
  private readonly waiting = new Set<string>();
  private queue = Promise.resolve();
  private stopped = false;

  constructor(private readonly database: Database) {}

  /** Call it after a write that may have added `cues`. */
  note(scope: string, cues: number, options?: CallOptions): void {
    if (this.written.size === MOST_COUNTED_SCOPES) this.written.clear();
    const written = (this.written.get(scope) ?? 0) + cues;
    this.written.set(scope, written < CUES_PER_VISIT ? written : 0);
    if (written >= CUES_PER_VISIT) this.enqueue(scope, options);
  }

  /** Waits until every scope in the queue is indexed, or `signal` stops the work. */
  finish(signal: AbortSignal): Promise<void> {
    signal.addEventListener('abort', () => void this.stop());
    return this.queue;
  }

  /** Waits for the batch under way. Later writes or a rebuild take in what is left. */
  stop(): Promise<void> {
    this.stopped = true;
    return this.queue;
  }

  /** Scopes take turns, so this holds one connection at most. */
  private enqueue(scope: string, options?: CallOptions): void {
    if (this.waiting.has(scope)) return;
    this.waiting.add(scope);
    const manager = this.database.backgroundManagerFor(options);
    this.queue = this.queue
      .then(() => this.index(scope, manager))
      .catch(() => this.logger.warn('New cues were not indexed, and searches scan them for now'));
  }

  private async index(scope: string, manager: EntityManager | null): Promise<void> {
    this.waiting.delete(scope);
    // The embedded database answers without a turn of the event loop, which would starve the app.
    do await setImmediate();
    while (
      !this.stopped &&
      (await this.database.call(promoteInScopeRoutine, { scope }, { manager }))
    );
  }
}
