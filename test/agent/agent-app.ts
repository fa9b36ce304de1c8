import { afterAll, afterEach, beforeAll, jest } from '@jest/globals';
import { Test } from '@nestjs/testing';
import {
  MnemosyneException,
  MnemosyneMigrator,
  MnemosyneModule,
  PostgresReasonletStore,
  ReasonletExecutions,
  ReasonletMemory,
  ReasonletStore,
  unwrap,
} from 'nestjs-mnemosyne';
import { AgentMemory, AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import { createDatabase } from '../support/database.js';
import { DIMENSIONS, newScope, wordEmbedder } from '../support/fixtures.js';

export const QUESTION = 'please refund my broken kettle';

export const TOOLS = {
  find_order: ['orderId'],
  check_policy: ['orderId'],
  refund: ['orderId', 'reason'],
  track_parcel: ['orderId'],
  think: ['thought'],
};

export const outcome = { success: true };
export const newTask = () => ({ scope: newScope(), task: 'T-1' });

/** One replica. Its log lines are kept in `logs`. */
export async function bootAgent(dataSource, agentOptions = {}, moduleOptions = {}) {
  const embedder = wordEmbedder();
  const module = await Test.createTestingModule({
    imports: [
      MnemosyneModule.forRoot({ dimensions: DIMENSIONS, dataSource, embedder, ...moduleOptions }),
      AgentMemoryModule.register({
        success: () => true,
        recall: { timeoutMs: 60_000 },
        ...agentOptions,
      }),
    ],
  }).compile();
  const logs = [];
  const keep = (line) => logs.push(line);
  module.useLogger({ log: () => undefined, warn: keep, error: keep });
  await module.init();
  return {
    module,
    dataSource,
    logs,
    agent: module.get(AgentMemory),
    memory: module.get(ReasonletMemory),
    store: module.get(ReasonletStore),
    executions: module.get(ReasonletExecutions),
  };
}

/** A migrated database for the enclosing block. Gives a function that boots a replica for one test. */
export function useReplicas() {
  let database;
  const replicas = [];
  async function boot(agentOptions?, moduleOptions?) {
    const replica = await bootAgent(database.dataSource, agentOptions, moduleOptions);
    replicas.push(replica);
    return replica;
  }
  beforeAll(async () => {
    database = await createDatabase();
    unwrap(await (await boot()).module.get(MnemosyneMigrator).migrate());
  });
  afterEach(() => Promise.all(replicas.splice(0).map(({ module }) => module.close())));
  afterAll(() => database.drop());
  return Object.assign(boot, { url: () => database.url });
}

/** `'a+b'` is a step of two parallel calls, and `'a!'` a call that failed. A call stays as it is. */
export function stepsOf(...steps) {
  return steps.map((step) =>
    typeof step !== 'string'
      ? [step]
      : step.split('+').map((name) => ({
          tool: name.replace('!', ''),
          input: { orderId: 'A-1001' },
          failed: name.endsWith('!'),
        })),
  );
}

/** Drives a run as an integration would. */
export async function play({ agent }, input, steps, options = {}) {
  const { question = QUESTION, history, tools = TOOLS, ...ending } = options;
  const run = agent.run(input);
  const prompt = await run.begin({ question, history, tools });
  run.end({ status: 'finished', steps: stepsOf(...steps), ...ending });
  return { prompt, ...(await run.captured) };
}

/** The tools and the counters of each procedure in the scope. */
export async function proceduresIn({ store }, scope) {
  const { items } = unwrap(await store.list({ scope, includeNeverWorked: true }));
  return items
    .map(({ reasonlet, metrics }) => ({
      tools: reasonlet.graph.nodes.flatMap(({ tool }) => tool ?? []).join(' '),
      runs: metrics.runs,
      successes: metrics.successes,
    }))
    .sort((a, b) => a.tools.localeCompare(b.tools));
}

/** A promise for a test to settle. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

/** Every row that the scope has, as text. */
export async function storedText({ dataSource }, scope) {
  const tables = ['reasonlets', 'executions', 'open_runs', 'turns', 'positions', 'inputs', 'cues'];
  const rows = tables.map((table) => `SELECT t::text FROM mnemosyne.${table} t WHERE scope = $1`);
  return JSON.stringify(await dataSource.query(rows.join(' UNION ALL '), [scope]));
}

export async function cuesIn({ dataSource }, scope) {
  const query = 'SELECT question FROM mnemosyne.cues WHERE scope = $1 ORDER BY id';
  return (await dataSource.query(query, [scope])).map(({ question }) => JSON.parse(question));
}

/** Intercepts the calls of one database function, whose results are `query()`'s to give. */
export function intercept({ module }, routine, handle) {
  const { database } = module.get(PostgresReasonletStore).context;
  const call = database.call.bind(database);
  jest
    .spyOn(database, 'call')
    .mockImplementation((called, ...args) =>
      called.spec.name === routine ? handle(() => call(called, ...args)) : call(called, ...args),
    );
}

export const outage = (code = 'Unavailable') =>
  Promise.reject(new MnemosyneException(code, 'injected'));

export async function copyScope({ store }, from, scope) {
  const source = unwrap(await store.exportScope({ scope: from }));
  unwrap(await store.importScope({ scope, source }));
}
