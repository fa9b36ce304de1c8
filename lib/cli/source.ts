import { open } from 'node:fs/promises';
import { addAbortSignal } from 'node:stream';
import type { Readable } from 'node:stream';
import { invalid } from './failure.js';

async function openStream(file: string): Promise<Readable> {
  if (file === '-') return process.stdin;
  const handle = await open(file).catch((error: Error) => Promise.reject(invalid(error.message)));
  if (!(await handle.stat()).isDirectory()) return handle.createReadStream();
  await handle.close();
  throw invalid(`${file} is a directory`);
}

/** Opens a file, or standard input for `-`. */
export async function openSource(
  file: string,
  signal: AbortSignal,
): Promise<AsyncIterable<Buffer>> {
  return addAbortSignal(signal, await openStream(file));
}
