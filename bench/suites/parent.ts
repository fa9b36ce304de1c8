import { ReasonletMemory, unwrap } from 'nestjs-mnemosyne';
import { startAgentApp, timeTurn } from '../support/agent-app.js';
import type { AgentApp } from '../support/agent-app.js';
import { conversation, history, TOOLS } from '../support/conversations.js';
import { printTable, progress } from '../support/report.js';
import { TimedEmbedder } from '../support/timed-embedder.js';
import { elapsedMs, percentile, timeInTurns } from '../support/timing.js';
import { shuffled } from '../support/vectors.js';

const PARENT = 'company';
const PLAYBOOK = { procedures: 30, questions: 5, instructions: 2_000, lessons: 20, checks: 10 };
/** Conversations are on as many topics as the playbook has procedures. */
const HISTORY = 20 * PLAYBOOK.procedures;
/** The tenants whose turns are timed, in each group, and the conversations that each has had. */
const TIMED = { tenants: 4, conversations: 120 };
const WARM_UP = 120;
const TURNS = 360;

const parentScope = (scope: string) => (scope.startsWith('child') ? PARENT : undefined);
const range = (count: number) => [...Array(count).keys()];

function definitionOf(topic: number) {
  const { turns } = conversation(topic, HISTORY);
  const nodes = turns[0]!.calls.map(({ tool }) => ({ id: tool, type: 'tool', tool }));
  const edges = nodes.slice(1).map(({ id }, index) => ({ from: nodes[index]!.id, to: id }));
  return {
    key: `topic-${topic}`,
    name: `Topic ${topic}`,
    graph: { nodes, edges },
    questions: range(PLAYBOOK.questions).map(
      (n) => `help with topic${topic} and kind${topic} in way${n}`,
    ),
    instructions: `Policy ${topic}. `.padEnd(PLAYBOOK.instructions, 'Be kind. '),
  };
}

async function install(memory: ReasonletMemory, scope: string): Promise<void> {
  for (const topic of range(PLAYBOOK.procedures)) {
    unwrap(await memory.define({ scope, ...definitionOf(topic) }));
  }
  for (const n of range(PLAYBOOK.lessons)) {
    unwrap(await memory.addLesson({ scope, tool: TOOLS[n], text: `Lesson number ${n}.` }));
  }
  for (const n of range(PLAYBOOK.checks)) {
    unwrap(await memory.addCheck({ scope, tool: TOOLS[2 + n]!, needs: TOOLS[0]! }));
  }
}

/** Gives each of these tenants a run of an inherited procedure, and so a copy of it. */
async function addTenants({ app }: AgentApp, count: number): Promise<void> {
  const memory = app.get(ReasonletMemory);
  const [question] = definitionOf(0).questions as [string];
  const [match] = unwrap(await memory.recall({ scope: 'child', question }));
  const run = { question, outcome: { success: true }, provenance: { source: 'bench' } };
  for (const n of range(count)) {
    const ref = { scope: `child ${n}`, reasonletId: match!.reasonlet.id };
    unwrap(await memory.recordExecution({ ...ref, ...run }));
  }
}

async function start(embedder: TimedEmbedder, tenants: number): Promise<AgentApp> {
  progress(`Adding ${tenants} tenants`);
  const started = await startAgentApp(embedder, true, [], { parentScope });
  await install(started.app.get(ReasonletMemory), PARENT);
  await addTenants(started, tenants);
  await started.database.pool.query('VACUUM ANALYZE');
  return started;
}

async function compareTurns(embedder: TimedEmbedder): Promise<void> {
  const ours = await start(embedder, 1_000);
  try {
    const groups = Object.entries({
      none: 'No playbook',
      copy: 'Its own copy of the playbook',
      child: 'The playbook from a parent',
    }).map(([prefix, name]) => ({ prefix, name, calls: 0, samples: [] as Sample[] }));
    for (const tenant of range(TIMED.tenants)) {
      await install(ours.app.get(ReasonletMemory), `copy ${tenant}`);
      for (const earlier of history(HISTORY).slice(0, TIMED.conversations)) {
        for (const { prefix } of groups) await ours.learn(`${prefix} ${tenant}`, earlier);
      }
    }
    await ours.database.pool.query('VACUUM ANALYZE');

    for (const turn of range(WARM_UP + TURNS)) {
      for (const group of shuffled(groups, `turn ${turn}`)) {
        const before = embedder.calls;
        const sample = await timeTurn(
          ours,
          `${group.prefix} ${turn % TIMED.tenants}`,
          conversation(HISTORY + turn, HISTORY),
        );
        if (sample.hasPlaybook === (group.prefix === 'none'))
          throw new Error(`${group.name}: wrong advice.`);
        if (turn < WARM_UP) continue;
        group.samples.push(sample);
        group.calls += embedder.calls - before;
      }
    }
    printTable(
      "Median ms of memory's work in a turn, among 1,000 tenants and with an instant embedder",
      groups.map(({ name, calls, samples }) => ({
        'The tenant has': name,
        'Before the first model call': percentile(
          samples.map(({ advised }) => advised),
          0.5,
        ),
        'Until saved': percentile(
          samples.map(({ saved }) => saved),
          0.5,
        ),
        'Embedder calls': calls / TURNS,
      })),
    );
  } finally {
    await ours.close();
  }
}

type Sample = Awaited<ReturnType<typeof timeTurn>>;

async function compareChanges(embedder: TimedEmbedder, sizes: number[]): Promise<void> {
  const apps: AgentApp[] = [];
  try {
    for (const size of sizes) apps.push(await start(embedder, size));
    const nextReads = sizes.map((): number[] => []);
    const changes = apps.map(({ app }, index) => async (turn: number) => {
      const [memory, instructions] = [app.get(ReasonletMemory), `Policy, edition ${turn}.`];
      const definition = { ...definitionOf(0), instructions };
      unwrap(await memory.define({ scope: PARENT, ...definition }));
      const recall = async () => {
        const query = { scope: 'child 0', question: definition.questions[0]! };
        const [match] = unwrap(await memory.recall(query));
        if (match?.reasonlet.instructions !== instructions) throw new Error('The change is late.');
      };
      nextReads[index]!.push(await elapsedMs(recall));
    });
    const timings = await timeInTurns(changes, 100);
    printTable(
      'Median ms of a change in the parent',
      sizes.map((size, index) => ({
        Tenants: size,
        'The change and the next recall': timings[index]!.p50,
        'That recall, which reads the playbook anew': percentile(nextReads[index]!, 0.5),
      })),
    );
  } finally {
    for (const app of apps) await app.close();
  }
}

/** What `parentScope` adds to a turn, and whether a change in the parent costs more with more tenants. */
export async function timeParent(sizes = [10, 10_000]): Promise<void> {
  const embedder = new TimedEmbedder();
  await compareTurns(embedder);
  await compareChanges(embedder, sizes);
}
