import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { Module } from '@nestjs/common';
import { Test } from '@nestjs/testing';
import { MnemosyneModule, ReasonletMemory, unwrap } from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import { MnemosyneTesting, MnemosyneTestingModule, testEmbedder } from 'nestjs-mnemosyne/testing';
import { cosine } from '../support/fixtures.js';

const productionMemory = MnemosyneModule.forRoot({ dimensions: 1536, isGlobal: true });

@Module({ imports: [AgentMemoryModule.register({ source: 'sales', success: () => true })] })
class SalesModule {}

@Module({
  imports: [productionMemory, SalesModule, AgentMemoryModule.register({ success: 'evaluator' })],
})
class AppModule {}

let app, testing;

beforeAll(async () => {
  app = await Test.createTestingModule({ imports: [AppModule] })
    .overrideModule(productionMemory)
    .useModule(MnemosyneTestingModule.forRoot({ evaluator: () => ({ success: true }) }))
    .compile();
  testing = app.get(MnemosyneTesting);
});

afterAll(async () => {
  await app.close();
  expect(testing.dataSource.isInitialized).toBe(false);
});

async function runEachAgent() {
  const runs = app
    .get(AgentMemory, { each: true })
    .map((agent) => agent.run({ scope: 'acme', subjectId: 'ann' }));
  for (const run of runs) await run.begin({ question: 'Refund my kettle!', tools: { refund: [] } });
  for (const run of runs) run.end({ status: 'finished', steps: [[{ tool: 'refund' }]] });
}

const recall = async (question) =>
  unwrap(await app.get(ReasonletMemory).recall({ scope: 'acme', question }));

it("stands in for the app's module, and waits for the captures of every agent", async () => {
  await runEachAgent();
  await testing.settled();
  expect(await recall('please refund my kettle')).toMatchObject([
    { evidence: { runs: 2, judgedRuns: 1 } },
  ]);
  expect(await recall('where is the parcel')).toEqual([]);
});

it('resets to an empty memory that works, also with captures still queued', async () => {
  await runEachAgent();
  await testing.reset();
  await testing.settled();
  expect(await recall('refund my kettle')).toEqual([]);

  await runEachAgent();
  await testing.settled();
  expect(await recall('refund my kettle')).toMatchObject([{ evidence: { runs: 2 } }]);
});

it('embeds by shared words, whatever their case, order and punctuation', async () => {
  const texts = ['red kettle', 'Kettle, RED!', 'red lamp', '?!'];
  const [base, ...others] = await testEmbedder(1024).embed(texts);
  expect(others.map((other) => Math.round(2 * Math.abs(cosine(base, other))) / 2)).toEqual([
    1, 0.5, 0,
  ]);
});
