import { randomUUID } from 'node:crypto';
import { NestFactory } from '@nestjs/core';
import { MnemosyneMigrator, MnemosyneModule, ReasonletMemory, unwrap } from 'nestjs-mnemosyne';
import { DataSource } from 'typeorm';
import { InputError } from '../input/json-lines.js';
import type { Model } from '../input/model.js';
import { AdditiveScore, NearestNeighbour } from './baselines.js';
import type { Contender } from './contender.js';
import { Product } from './product.js';

/** Gives the product and the two baselines, all empty. */
export type NewField = () => [Product, ...Contender[]];

async function connect(url: string): Promise<DataSource> {
  return new DataSource({ type: 'postgres', url }).initialize();
}

/** The database in `url` is only used to create and drop another. */
async function scratchDatabase(url: string | undefined) {
  if (!url) {
    const { createEmbeddedDataSource } = await import('nestjs-mnemosyne/embedded');
    const dataSource = await createEmbeddedDataSource();
    return { dataSource, drop: () => dataSource.destroy() };
  }

  const name = `mnemosyne_eval_${randomUUID().replaceAll('-', '')}`;
  const server = await connect(url);
  await server.query(`CREATE DATABASE ${name}`);
  const dataSource = await connect(Object.assign(new URL(url), { pathname: `/${name}` }).href);
  async function drop() {
    await dataSource.destroy();
    await server.query(`DROP DATABASE ${name} WITH (FORCE)`);
    await server.destroy();
  }
  return { dataSource, drop };
}

/** Boots the product on a scratch database, which is dropped afterwards, and on Ctrl-C too. */
export async function withField(model: Model, work: (newField: NewField) => Promise<void>) {
  const { dimensions, embedder, unrelatedSimilarity } = model;
  const { dataSource, drop } = await scratchDatabase(process.env.DATABASE_URL).catch(
    (error: Error) => {
      throw new InputError(`Cannot create a scratch database: ${error.message}`);
    },
  );
  const interrupted = new Promise<never>((_, reject) =>
    process.on('SIGINT', () => reject(new InputError('Interrupted'))),
  );

  async function run() {
    const app = await NestFactory.createApplicationContext(
      MnemosyneModule.forRoot({
        dataSource,
        dimensions,
        embedder,
        ranking: { unrelatedSimilarity },
      }),
      { logger: false, abortOnError: false },
    );
    unwrap(await app.get(MnemosyneMigrator).migrate());
    await work(() => [
      new Product(app.get(ReasonletMemory)),
      new NearestNeighbour(model),
      new AdditiveScore(model),
    ]);
  }
  await Promise.race([run(), interrupted]).finally(drop);
}
