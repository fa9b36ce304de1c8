import { randomUUID } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { open, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { invalid } from './failure.js';

function checkCanWrite(path: string, replace: boolean): void {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing && !existing.isFile()) throw invalid(`${path} is not a regular file`);
  if (existing && !replace) throw invalid(`${path} exists: add --force to replace it`);
}

/** Writes to a temporary file and renames it, so no partial file is left. Only its owner can read it. */
export async function writeWholeFile(
  path: string,
  chunks: AsyncIterable<string>,
  { replace }: { replace: boolean },
): Promise<void> {
  checkCanWrite(path, replace);
  const partial = `${path}.${randomUUID()}.partial`;
  const file = await open(partial, 'wx', 0o600).catch(({ code }: NodeJS.ErrnoException) => {
    throw invalid(`cannot create a file in ${dirname(path)}: ${code}`);
  });
  try {
    await writeFile(file, chunks);
    await file.sync();
    checkCanWrite(path, replace);
    await rename(partial, path);
  } finally {
    await file.close();
    await rm(partial, { force: true });
  }
}
