import { Logger } from '@nestjs/common';
import { isMisconfigured } from '../model/result.js';
import type { Database } from '../postgres/connection/database.js';
import { readyRoutine } from '../postgres/shared/compatibility.js';

/** The longest that a silent database holds up the boot. */
const TIMEOUT_MS = 2_000;

/**
 * Logs why this instance cannot use the module's database, if it cannot. It never stops the boot:
 * the instance may be about to run `migrate` or `reembed`, and the host works without its memory.
 */
export async function checkAtBoot(database: Database): Promise<void> {
  const logger = new Logger('Mnemosyne');
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    await database.call(readyRoutine, {}, { signal, manager: database.defaultManager });
  } catch (error) {
    const cause = signal.aborted ? `no answer within ${TIMEOUT_MS} ms` : (error as Error).message;
    if (isMisconfigured(error)) logger.error(`This instance cannot use the database: ${cause}`);
    else logger.warn(`The database is not ready: ${cause}`);
  }
}
