import type { IncomingMessage } from 'node:http';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { ReasonletMemory, ReasonletStore } from 'nestjs-mnemosyne';
import { MnemosyneConsoleModule } from 'nestjs-mnemosyne/console';
import { MnemosyneMcpModule } from 'nestjs-mnemosyne/mcp';
import { PAGE_HEADER } from '../../lib/console/protocol.js';
import type { Input, Operation } from '../../lib/console/protocol.js';
import { ADVISED, generateText, invoke, streamText } from '../agents/frameworks.js';
import type { Turn } from '../agents/frameworks.js';
import { requireShown } from '../agents/mocks.js';
import { startAgentApp } from '../support/agent-app.js';
import type { AgentApp } from '../support/agent-app.js';
import { succeed } from '../support/app.js';
import { conversation, history, TOOLS } from '../support/conversations.js';
import { addDrawnRuns } from '../support/history.js';
import { printTable, progress, times } from '../support/report.js';
import { TimedEmbedder } from '../support/timed-embedder.js';
import { timeInTurns } from '../support/timing.js';
import type { Call } from '../support/timing.js';

const TURNS = 40;
/** Runs under a holdout, for each conversation that is learned. */
const RUNS_EACH = 20;
/** Lets a save that follows the answer end before the next call is timed. */
const PAUSE_MS = 5;
const SINCE = new Date('2020-01-01');

/** A scope, and one of its runs. */
interface Tenant {
  scope: string;
  size: number;
  executionId: string;
  reasonletId: string;
}

type Calls = Record<string, Call>;

const newConversation = ({ size }: Tenant, n: number) => conversation(size + n, size);

function requireSome(items: unknown[], what: string): void {
  if (items.length === 0) throw new Error(`It gave no ${what}.`);
}

async function fill({ learn, database }: AgentApp, size: number): Promise<Tenant> {
  progress(`Learning ${size} conversations`);
  const scope = `of-${size}`;
  const reports = [];
  for (const each of history(size)) reports.push(await learn(scope, each));
  await addDrawnRuns(database.pool, scope, RUNS_EACH * size);
  await database.pool.query('VACUUM ANALYZE');
  const { executionId, reasonletId } = reports[0]!;
  return { scope, size, executionId, reasonletId };
}

function libraryCalls({ app, learn }: AgentApp, tenant: Tenant): Calls {
  const [memory, store, { scope }] = [app.get(ReasonletMemory), app.get(ReasonletStore), tenant];
  const advise = (n: number, steps: { tool: string; failed?: boolean }[]) =>
    succeed(memory.advise({ scope, question: newConversation(tenant, n).question, steps }));
  const failure = [{ tool: TOOLS[0]! }, { tool: TOOLS[1]!, failed: true }];
  return {
    advise: async (n) => requireSome((await advise(n, [])).next, 'next step'),
    'advise, after an error': async (n) =>
      requireSome((await advise(n, failure)).lessons, 'lesson'),
    listLessons: async () =>
      requireSome((await succeed(store.listLessons({ scope }))).items, 'lesson'),
    impact: async () => requireSome((await succeed(store.impact({ scope }))).weeks, 'week'),
    learn: (n) => learn(scope, newConversation(tenant, 1_000 + n)),
    'addLesson and retireLesson': async (n) => {
      const { lessonId } = await succeed(
        memory.addLesson({ scope, tool: TOOLS[2], text: `Check rule ${n} first.` }),
      );
      await succeed(store.retireLesson({ scope, lessonId }));
    },
  };
}

function agentCalls({ agentMemory }: AgentApp, tenant: Tenant): Calls {
  const turns: Record<string, Turn> = {
    'AI SDK generateText': generateText,
    'AI SDK streamText': streamText,
    'LangChain invoke': invoke,
  };
  const calls: Calls = {};
  for (const [name, turn] of Object.entries(turns)) {
    calls[`${name}, without memory`] = async (n) => turn(newConversation(tenant, n).question);
    calls[name] = async (n) => {
      await turn(newConversation(tenant, n).question, agentMemory.run({ scope: tenant.scope }));
      requireShown(ADVISED, name);
    };
  }
  return calls;
}

function mcpCalls(client: Client, tenant: Tenant): Calls {
  async function call(name: string, input: Record<string, unknown>) {
    const { isError, structuredContent } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(`${name} failed.`);
    return structuredContent as { next: unknown[]; status: string };
  }
  return {
    async get_advice(n) {
      const input = { conversation: [{ user: newConversation(tenant, n).question }] };
      requireSome((await call('get_advice', input)).next, 'next step');
    },
    async report_run(n) {
      const { turns, success } = newConversation(tenant, 2_000 + n);
      const reported = turns.map(({ question: user, calls }) => ({
        user,
        calls: calls.map(({ tool, input, output, failed }) => ({
          tool,
          arguments: input,
          result: output,
          failed,
        })),
      }));
      const { status } = await call('report_run', { conversation: reported, success });
      if (status !== 'stored') throw new Error(`The report was ${status}, and not stored.`);
    },
  };
}

/** The main requests of each page, sent at once. */
function consoleCalls(url: string, tenant: Tenant): Calls {
  const { scope, executionId, reasonletId } = tenant;
  const headers = { [PAGE_HEADER]: '1', 'content-type': 'application/json' };
  async function post<Name extends Operation>(name: Name, input?: Omit<Input<Name>, 'scope'>) {
    const body = JSON.stringify({ scope, ...input });
    const response = await fetch(`${url}/mnemosyne/api/${name}`, { method: 'POST', headers, body });
    if (!response.ok) throw new Error(`${name} answered ${response.status}.`);
    return response.json();
  }
  const [period, run, procedure] = [
    { since: SINCE.toISOString() },
    { executionId },
    { reasonletId },
  ];
  return {
    Overview: () =>
      Promise.all([
        post('activity', period),
        post('impact', period),
        post('toolErrors'),
        post('queue'),
        post('lessons', { status: 'pending_review' }),
      ]),
    Procedures: () => post('list'),
    'A search of them': () => post('list', { search: TOOLS[2] }),
    'A procedure': () =>
      Promise.all(
        (['get', 'graph', 'lineage', 'runs', 'questions'] as const).map((name) =>
          post(name, procedure),
        ),
      ),
    'A run': () =>
      Promise.all([post('run', run), post('runQuestion', run), post('runLessons', run)]),
    Lessons: () => post('lessons'),
    Recall: (n) => post('recall', { question: newConversation(tenant, n).question }),
  };
}

/** Times each call in the small and the large scope by turns. */
async function measure(Interface: string, [small, large]: Calls[]) {
  const rows = [];
  for (const Call of Object.keys(small!)) {
    const [before, after] = await timeInTurns([small![Call]!, large![Call]!], TURNS, {
      pauseMs: PAUSE_MS,
    });
    rows.push({
      Interface,
      Call,
      Small: before!.p50,
      Large: after!.p50,
      'Its p99': after!.p99,
      Growth: times(after!.p50 / before!.p50),
    });
  }
  return rows;
}

/** Each feature through each interface but the command line, with an embedder that only hashes words. */
export async function timeInterfaces([small = 100, large = 5_000]: number[] = []): Promise<void> {
  // Its agents give no verdict, so their turns leave the scopes as they are.
  const host = await startAgentApp(new TimedEmbedder(), undefined, [
    MnemosyneConsoleModule.forRoot({ authorize: () => true }),
    MnemosyneMcpModule.forRoot({
      authorize: ({ headers }: IncomingMessage) => ({
        scope: String(headers['x-scope']),
        tools: TOOLS,
      }),
    }),
  ]);
  const clients: Client[] = [];
  try {
    const tenants = [await fill(host, small), await fill(host, large)];
    await host.app.listen(0, '127.0.0.1');
    const url = await host.app.getUrl();
    for (const { scope } of tenants) {
      const client = new Client(
        { name: 'bench', version: '1' },
        { versionNegotiation: { mode: { pin: '2026-07-28' } } },
      );
      const requestInit = { headers: { 'x-scope': scope } };
      await client.connect(
        new StreamableHTTPClientTransport(new URL('/mcp', url), { requestInit }),
      );
      clients.push(client);
    }

    const count = (size: number) =>
      `${size.toLocaleString('en')} conversations and ${(RUNS_EACH * size).toLocaleString('en')} runs`;
    printTable(`Median ms in scopes of ${count(small)}, and of ${count(large)}`, [
      ...(await measure(
        'Agent',
        tenants.map((tenant) => agentCalls(host, tenant)),
      )),
      ...(await measure(
        'Console',
        tenants.map((tenant) => consoleCalls(url, tenant)),
      )),
      ...(await measure(
        'Library',
        tenants.map((tenant) => libraryCalls(host, tenant)),
      )),
      ...(await measure(
        'MCP',
        tenants.map((tenant, i) => mcpCalls(clients[i]!, tenant)),
      )),
    ]);
  } finally {
    for (const client of clients) await client.close();
    await host.close();
  }
}
