import { afterAll, afterEach, beforeAll } from '@jest/globals';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Test } from '@nestjs/testing';
import {
  migrateMnemosyne,
  MnemosyneModule,
  ReasonletExecutions,
  ReasonletMemory,
  ReasonletStore,
} from 'nestjs-mnemosyne';
import { MnemosyneMcpModule } from 'nestjs-mnemosyne/mcp';
import { McpMemory } from '../../lib/adapters/mcp/mcp.memory.js';
import { QUESTION, TOOLS } from '../agent/agent-app.js';
import { PLATFORMS } from '../console/host.js';
import { createDatabase } from '../support/database.js';
import { DIMENSIONS, wordEmbedder } from '../support/fixtures.js';

export const CURRENT = '2026-07-28';

/** A test's token is the grant that it wants. */
export const bearer = (grant) => ({
  authorization: `Bearer ${btoa(JSON.stringify({ tools: TOOLS, ...grant }))}`,
});
export const authorize = ({ headers }) =>
  headers.authorization && JSON.parse(atob(headers.authorization.slice('Bearer '.length)));

/** One turn. `'a!'` is a call that failed, and a call stays as it is. */
export function turn(calls = [], user = QUESTION) {
  const toCall = (name) => ({
    tool: name.replace('!', ''),
    arguments: { orderId: 'A-1001' },
    failed: name.endsWith('!'),
  });
  return { user, calls: calls.map((call) => (typeof call === 'string' ? toCall(call) : call)) };
}

/** A migrated database for the enclosing block. Gives a function that serves a replica for one test. */
export function useServers() {
  let database;
  const closers = [];
  beforeAll(async () => {
    database = await createDatabase();
    await migrateMnemosyne(database.dataSource, { dimensions: DIMENSIONS });
  });
  afterEach(async () => {
    for (const close of closers.splice(0).reverse()) await close();
  });
  afterAll(() => database.drop());

  return async function serve({ agent, mcp, mnemosyne, ...host } = {}) {
    const { dataSource } = database;
    const options = { authorize, agent: { recall: { timeoutMs: 60_000 }, ...agent }, ...mcp };
    const { platform = 'Express', imports = [MnemosyneMcpModule.forRoot(options)] } = host;
    const settings = { dimensions: DIMENSIONS, dataSource, embedder: wordEmbedder(), ...mnemosyne };
    const module = await Test.createTestingModule({
      imports: [MnemosyneModule.forRoot(settings), ...imports],
    }).compile();
    const logs = [];
    const keep = (line) => logs.push(String(line));
    const app = module.createNestApplication(PLATFORMS[platform](), {
      logger: { log: () => undefined, warn: keep, error: keep },
      forceCloseConnections: true,
      ...host.appOptions,
    });
    await host.configure?.(app);
    await app.listen(0, '127.0.0.1');
    closers.push(() => app.close());
    const url = new URL(host.path ?? '/mcp', await app.getUrl());

    async function connect(grant, mode = { pin: CURRENT }) {
      const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
      const requestInit = { headers: bearer(grant) };
      await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
      closers.push(() => client.close());
      async function call(name, input) {
        const result = await client.callTool({ name, arguments: input });
        const [{ text }] = result.content;
        return result.isError ? { error: text } : { ...result.structuredContent, text };
      }
      return {
        client,
        call,
        advise: (calls?, input?) => call('get_advice', { conversation: [turn(calls)], ...input }),
        report: (calls, input?) =>
          call('report_run', { conversation: [turn(calls)], success: true, ...input }),
      };
    }

    /** One request of the previous revision, which needs no handshake on a stateless server. */
    function post(headers, message = { method: 'tools/list' }) {
      return fetch(url, {
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          accept: 'application/json, text/event-stream',
          ...headers,
        },
        body:
          typeof message === 'string'
            ? message
            : JSON.stringify({ jsonrpc: '2.0', id: 1, ...message }),
      });
    }

    return {
      ...{ module, url, logs, dataSource, connect, post },
      /** `get_advice` notes what it gave after it has answered. */
      settled: () => module.get(McpMemory).settled(),
      memory: module.get(ReasonletMemory),
      store: module.get(ReasonletStore),
      executions: module.get(ReasonletExecutions),
    };
  };
}

/** Every row of every table, as text. */
export async function everythingIn({ dataSource }) {
  const tables = await dataSource.query(
    `SELECT tablename FROM pg_tables WHERE schemaname = 'mnemosyne'`,
  );
  const rows = tables.map(({ tablename }) => `SELECT t::text FROM mnemosyne.${tablename} t`);
  return JSON.stringify(await dataSource.query(rows.join(' UNION ALL ')));
}
