import fs from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import type { Extension, PGliteOptions } from '@electric-sql/pglite';

/** Emscripten's number for `EIO`. */
const IO_ERROR = 29;

/** What an open file is to Emscripten's NODEFS, the file system that PGlite mounts a directory with. */
interface NodeStream {
  /** The operating system's descriptor. */
  nfd: number;
}

function flush(descriptor: number): void {
  // Windows cannot flush a directory, and PostgreSQL does not try to there.
  if (process.platform === 'win32' && fs.fstatSync(descriptor).isDirectory()) return;
  fs.fsyncSync(descriptor);
}

/** Emscripten calls a file system's `fsync` if it has one. NODEFS has none, so this adds it. */
const fsync: Extension = {
  name: 'fsync',
  setup(_, options: { preRun: unknown[] }) {
    function addFsync({ NODEFS }: { NODEFS: { stream_ops: Record<string, unknown> } }): void {
      NODEFS.stream_ops.fsync = ({ nfd }: NodeStream) => {
        try {
          flush(nfd);
          return 0;
        } catch {
          return IO_ERROR;
        }
      };
    }
    const emscriptenOpts = { ...options, preRun: [...options.preRun, addFsync] };
    return Promise.resolve({ emscriptenOpts });
  },
};

/** Makes PGlite flush each commit and checkpoint to disk, as a server does. */
export function withFlushing(options: PGliteOptions): PGliteOptions {
  // `-F` turns flushing off. The default method, `fdatasync`, does nothing in Emscripten.
  const startParams = PGlite.defaultStartParams.filter((parameter) => parameter !== '-F');
  return {
    ...options,
    startParams: [...startParams, '-c', 'wal_sync_method=fsync'],
    extensions: { ...options.extensions, fsync },
  };
}

export function flushPath(path: string): void {
  // Windows flushes only what is open for writing, and no directory can be.
  const descriptor = fs.openSync(path, fs.statSync(path).isFile() ? 'r+' : 'r');
  try {
    flush(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function flushTree(directory: string): void {
  const names = fs.readdirSync(directory, { recursive: true, encoding: 'utf8' });
  for (const name of [...names, '.']) flushPath(join(directory, name));
}
