import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Locks a directory, and returns the function that unlocks it. The operating system releases the
 * lock when the process ends, even by a crash, so a leftover lock file does no harm.
 */
export async function lockDirectory(directory: string): Promise<() => void> {
  // A native addon, which a database in memory does without.
  const { tryLock } = await import('fs-native-extensions');
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const file = openSync(join(directory, 'pgdata.lock'), 'a');
  try {
    if (tryLock(file)) return () => closeSync(file);
    throw new Error(
      `The embedded database in ${directory} is already open, in this process or another. ` +
        'Close it there, or use a PostgreSQL server to share a database.',
    );
  } catch (error) {
    closeSync(file);
    throw error;
  }
}
