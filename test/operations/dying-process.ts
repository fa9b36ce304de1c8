// Runs `reembed` or `rebuildIndex`, and kills itself at the nth report of a phase.
import { NestFactory } from '@nestjs/core';
import { MnemosyneMigrator, MnemosyneModule, unwrap } from 'nestjs-mnemosyne';
import { DataSource } from 'typeorm';
import { vectorOf } from '../support/fixtures.js';

const [url, method, fatalPhase, nth] = process.argv.slice(2);
const dataSource = await new DataSource({ type: 'postgres', url }).initialize();
const root = MnemosyneModule.forRoot({ dimensions: 64, dataSource });
const app = await NestFactory.createApplicationContext(root, { logger: false });
const migrator = app.get(MnemosyneMigrator);

let seen = 0;
function onProgress({ phase }) {
  if (phase === fatalPhase && ++seen === Number(nth)) process.kill(process.pid, 'SIGKILL');
}

if (method === 'reembed') {
  const embed = async (texts) => texts.map((text) => vectorOf(`new ${text}`, 96));
  const embedder = { model: 'new', embed };
  unwrap(
    await migrator.reembed({
      embedder,
      dimensions: 96,
      batchSize: 200,
      lockTimeoutMs: 60_000,
      onProgress,
    }),
  );
} else {
  unwrap(await migrator.rebuildIndex({ hnswM: 8, hnswEfConstruction: 32, onProgress }));
}
await dataSource.destroy();
