import { closeSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Claims a directory, and gives the function that lets it go. The operating system holds the lock
 * and drops it when the process ends, however it ends. The file itself means nothing, and stays.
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
