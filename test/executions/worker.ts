import { NestFactory } from '@nestjs/core';
import { MnemosyneModule, ReasonletExecutions, unwrap } from 'nestjs-mnemosyne';
import { DataSource } from 'typeorm';

// A process that adds up the numbers below `steps`, one to a step, from wherever the run stands.

const { url, dimensions, scope, reasonletId, steps } = JSON.parse(process.argv[2]!);
const dataSource = await new DataSource({ type: 'postgres', url }).initialize();
const module = MnemosyneModule.forRoot({ dimensions, dataSource });
const app = await NestFactory.createApplicationContext(module, { logger: false });
const executions = app.get(ReasonletExecutions);

const job = { scope, reasonletId, provenance: { source: 'worker' }, idempotencyKey: 'job' };
const run = { scope, ...unwrap(await executions.start({ ...job, position: 0 })) };
const { position, nextOrdinal } = unwrap(await executions.position(run));

let sum = Number(position);
for (let ordinal = nextOrdinal; ordinal < steps; ordinal++) {
  sum += ordinal;
  const input = { ordinal, pid: process.pid };
  unwrap(await executions.step({ ...run, ordinal, input, position: sum }));
  if (ordinal === 4)
    await new Promise((resume) => process.send!(run, () => process.once('message', resume)));
}
unwrap(await executions.complete({ ...run, outcome: { success: true }, result: sum }));
await dataSource.destroy();
