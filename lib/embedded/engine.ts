import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { clock } from './clock.js';
import { lockDirectory } from './directory-lock.js';
import { flushPath, flushTree, withFlushing } from './flush.js';

const extensions = { vector, clock };

/** Its files are in memory already, so the usual 128 MB of buffers would only hold them twice. */
const IN_MEMORY = {
  extensions,
  initDbStartParams: ['--set', 'shared_buffers=8MB', '--wal-segsize=1'],
};

/** PostgreSQL with pgvector, running inside this process. It has a single session. */
export class Engine {
  private constructor(
    private readonly postgres: PGlite,
    private readonly unlock?: () => void,
  ) {}

  static async start(directory?: string): Promise<Engine> {
    if (directory === undefined) return new Engine(await PGlite.create(IN_MEMORY));
    const unlock = await lockDirectory(directory);
    try {
      const dataDir = join(directory, 'pgdata');
      if (!existsSync(dataDir)) await createCluster(dataDir);
      return new Engine(await PGlite.create(withFlushing({ dataDir, extensions })), unlock);
    } catch (error) {
      unlock();
      throw error;
    }
  }

  /** Takes whole protocol messages. They have run by the time this returns its promise. */
  async exchange(messages: Buffer): Promise<Buffer> {
    const reply: Buffer[] = [];
    // `execProtocolRaw` would also parse each reply, and keep it for ever.
    await this.postgres.execProtocolRawStream(messages, {
      onRawData: (bytes) => reply.push(Buffer.from(bytes)),
    });
    return Buffer.concat(reply);
  }

  async stop(): Promise<void> {
    try {
      await this.postgres.close();
    } finally {
      this.unlock?.();
    }
  }
}

/** Built aside and then renamed, so that a crash cannot leave half a cluster in its place. */
async function createCluster(dataDir: string): Promise<void> {
  const draft = `${dataDir}.draft`;
  await rm(draft, { recursive: true, force: true });
  await mkdir(draft, { mode: 0o700 });
  await (await PGlite.create({ dataDir: draft, extensions })).close();
  flushTree(draft);
  await rename(draft, dataDir);
  flushPath(dirname(dataDir));
}
