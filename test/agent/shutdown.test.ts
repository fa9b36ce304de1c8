import { expect, it } from '@jest/globals';
import { Test } from '@nestjs/testing';
import { TypeOrmModule } from '@nestjs/typeorm';
import { MnemosyneMigrator, MnemosyneModule, unwrap } from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import { createDatabase } from '../support/database.js';
import { DIMENSIONS, wordEmbedder } from '../support/fixtures.js';
import { gate, QUESTION, stepsOf, TOOLS } from './agent-app.js';

it('stores queued captures, and those of requests still being served, before TypeORM closes', async () => {
  const { dataSource, drop } = await createDatabase();
  const closing = gate();
  const module = await Test.createTestingModule({
    imports: [
      AgentMemoryModule.register({
        success: () => closing.opened,
        queue: { drainTimeoutMs: 60_000 },
      }),
      MnemosyneModule.forRoot({ dimensions: DIMENSIONS, embedder: wordEmbedder() }),
      TypeOrmModule.forRootAsync({
        useFactory: () => ({ type: 'postgres' }),
        dataSourceFactory: async () => dataSource,
      }),
    ],
    providers: [{ provide: 'hook', useValue: { onModuleDestroy: () => closing.open(true) } }],
  }).compile();
  const app = await module.createNestApplication({ logger: false }).init();
  try {
    unwrap(await app.get(MnemosyneMigrator).migrate());
    const [queued, inFlight] = ['a', 'b'].map((scope) => app.get(AgentMemory).run({ scope }));
    for (const run of [queued, inFlight]) await run.begin({ question: QUESTION, tools: TOOLS });
    const ending = { status: 'finished', steps: stepsOf('refund') };
    queued.end(ending);
    // Nest waits for open requests while it closes the HTTP server, between its two last hooks.
    app.getHttpAdapter().close = async () => inFlight.end(ending);

    await app.close();
    expect(dataSource.isInitialized).toBe(false);
    expect(await queued.captured).toMatchObject({ status: 'stored' });
    expect(await inFlight.captured).toMatchObject({ status: 'stored' });
  } finally {
    await drop();
  }
});
