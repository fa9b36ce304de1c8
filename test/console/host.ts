import { afterAll, afterEach, beforeAll, jest } from '@jest/globals';
import { ExpressAdapter } from '@nestjs/platform-express';

import { Test } from '@nestjs/testing';
import { MnemosyneModule, unwrap } from 'nestjs-mnemosyne';
import { MnemosyneConsoleModule } from 'nestjs-mnemosyne/console';
import { bootAgent, play } from '../agent/agent-app.js';
import { useApp } from '../support/app.js';
import { DIMENSIONS, graphOf, wordEmbedder } from '../support/fixtures.js';

// Fastify's plugin for middleware requires an ES module, which jest cannot do before Node 24.9.
// These apps have no middleware, so they go without it.
jest.unstable_mockModule('@fastify/middie', () => ({ default: undefined }));
const { FastifyAdapter } = await import('@nestjs/platform-fastify');

export const PLATFORMS = {
  Express: () => new ExpressAdapter(),
  Fastify: () => new FastifyAdapter({ skipMiddie: true, forceCloseConnections: true }),
};

const embedder = wordEmbedder();

/** A database, and an agent whose new procedures wait for review. */
export function useAgent(options = {}) {
  const agent = useApp({ embedder, requireReview: true, ...options });

  async function propose(scope, overrides = {}) {
    const capture = {
      scope,
      name: 'Refund an order',
      question: 'can I get my money back',
      graph: graphOf('find_order', 'refund'),
      outcome: { success: true },
      provenance: { source: 'desk', subjectId: 'customer-7' },
    };
    return unwrap(await agent.memory.remember({ ...capture, ...overrides }));
  }

  async function teach(scope, overrides = {}) {
    const receipt = await propose(scope, overrides);
    unwrap(await agent.memory.approve({ scope, reasonletId: receipt.reasonletId }));
    return receipt;
  }

  async function stored(scope, { reasonletId }) {
    const { reasonlet, metrics } = unwrap(await agent.store.get({ scope, reasonletId }));
    const runs = unwrap(await agent.store.listExecutions({ scope, reasonletId })).items;
    return { ...reasonlet, metrics, runs };
  }

  async function run(scope, { reasonletId }, ...outcomes) {
    for (const success of outcomes) {
      const capture = { scope, reasonletId, outcome: { success }, provenance: { source: 'desk' } };
      unwrap(await agent.memory.recordExecution(capture));
    }
  }

  /** Runs from which a check is learned, which waits for review: refund needs check_policy. */
  async function learnCheck(scope) {
    const success = ({ answer }) => answer === 'done';
    const app = await bootAgent(agent.dataSource, { success }, { requireReview: true });
    for (let index = 0; index < 11; index++) {
      const [steps, answer] =
        index < 8 ? [['check_policy', 'refund'], 'done'] : [['refund'], 'wrong'];
      await play(app, { scope, subjectId: `${index}` }, steps, { answer });
    }
    await app.module.close();
  }

  return Object.assign(agent, { options, propose, teach, stored, run, learnCheck });
}

/** Serves an app that imports `consoleModule`, on a free port of loopback. */
export async function serve(
  dataSource,
  consoleModule,
  platform = 'Express',
  configure = (_app) => {},
  moduleOptions = {},
) {
  const mnemosyne = MnemosyneModule.forRoot({
    dimensions: DIMENSIONS,
    dataSource,
    embedder,
    ...moduleOptions,
  });
  const module = await Test.createTestingModule({ imports: [mnemosyne, consoleModule] }).compile();
  const options = { logger: false as const, forceCloseConnections: true };
  const app = module.createNestApplication(PLATFORMS[platform](), options);
  configure(app);
  await app.listen(0, '127.0.0.1');
  return { origin: await app.getUrl(), close: () => app.close() };
}

/** The console at /v/ops/memory for the enclosing block. A test may replace `authorize` and `scopes`. */
export function useConsole(agent, platform = 'Express', configure = (_app) => {}) {
  const open = { authorize: (..._: unknown[]): unknown => true, scopes: (): string[] => [] };
  const host = {
    ...open,
    url: '',
    call(operation, body, headers = {}) {
      return fetch(`${host.url}/api/${operation}`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', 'x-mnemosyne-console': '1', ...headers },
        body: JSON.stringify(body),
      });
    },
    async ask(operation, body) {
      return JSON.parse(await (await host.call(operation, body)).text());
    },
  };

  let server;
  beforeAll(async () => {
    const consoleModule = MnemosyneConsoleModule.forRoot({
      path: 'ops/memory',
      authorize: (...question) => host.authorize(...question) as boolean,
      scopes: () => host.scopes(),
    });
    const prefixed = (app) => {
      app.setGlobalPrefix('v');
      configure(app);
    };
    server = await serve(agent.dataSource, consoleModule, platform, prefixed, agent.options);
    host.url = `${server.origin}/v/ops/memory`;
  });
  afterEach(() => void Object.assign(host, open));
  afterAll(() => server?.close());
  return host;
}
