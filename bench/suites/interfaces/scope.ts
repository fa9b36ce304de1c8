import type { ToolCall } from 'nestjs-mnemosyne/agent';
import { succeed } from '../../support/app.js';
import { addDrawnRuns } from '../../support/history.js';
import { MOST_TOPICS, requireSome } from './host.js';
import type { Host, Subject } from './host.js';
import { conversation, CONVERSATIONS_PER_TOPIC, logOf, range, toolsFor } from './shop.js';

/** The overview shows 90 days at most. These are the last of the year that the runs are drawn in. */
const LONGEST_PERIOD = '2020-10-02';

const runsFor = (topics: number) => (topics === MOST_TOPICS ? 100_000 : 2_000);

/** Gives a run of the scope. */
export async function teach({ agentMemory }: Host, scope: string, topics: number) {
  const reports = [];
  for (const n of range(CONVERSATIONS_PER_TOPIC * topics)) {
    const report = await agentMemory.learn({ scope, ...logOf(n, topics) });
    if (report.status !== 'stored') throw new Error('A conversation was not stored.');
    reports.push(report);
  }
  return reports[0]!;
}

/** Memory's part in a turn whose model tries to skip a check. Gives how many look-ups it made. */
async function takeTurn({ agentMemory }: Host, scope: string, topics: number, n: number) {
  const { question, turns } = conversation(n, topics);
  const tools = Object.fromEntries(toolsFor(topics).map((tool) => [tool, []]));
  const run = agentMemory.run({ scope });
  await run.begin({ question, tools });
  const steps: ToolCall[][] = [];
  const made = (call: ToolCall) => ({
    ...turns[0]!.calls.findLast((it) => it.tool === call.tool),
    ...call,
  });
  for (let calls; (calls = await run.prefetch(steps)).length > 0;) steps.push(calls.map(made));
  await run.advise(steps);
  if (!(await run.check(turns[1]!.calls.at(-1)!, steps))) throw new Error('No call was held.');
  run.end({ status: 'aborted' });
  return steps.length;
}

export const scope: Subject = {
  sizes: [6, MOST_TOPICS],
  describe: (topics) =>
    `${toolsFor(topics).length} tools, ${runsFor(topics).toLocaleString('en')} runs`,
  async prepare(host, topics) {
    const { memory, store, database, page } = host;
    const [scope, learned] = [`${topics} topics`, CONVERSATIONS_PER_TOPIC * topics];
    const began = performance.now();
    const { executionId, reasonletId } = await teach(host, scope, topics);
    const learning = (performance.now() - began) / learned;
    await addDrawnRuns(database.pool, scope, runsFor(topics) - learned);
    await database.pool.query('VACUUM ANALYZE');

    const questionOf = (n: number) => ({ question: conversation(learned + n, topics).question });
    const [period, run, procedure] = [{ since: LONGEST_PERIOD }, { executionId }, { reasonletId }];
    let lookUps = 0;
    return {
      '`learn`, with its share of learning the rules': learning,
      '`advise`': async (n) =>
        requireSome((await succeed(memory.advise({ scope, ...questionOf(n) }))).next, 'next step'),
      async 'A turn with prefetch and a held call'(n) {
        lookUps += await takeTurn(host, scope, topics, learned + n);
        if (n > 3 && lookUps === 0) throw new Error('Nothing was prefetched.');
      },
      '`impact` of a year': async () =>
        requireSome((await succeed(store.impact({ scope }))).weeks, 'week'),
      'Console: overview': () =>
        page(scope, {
          ...{ activity: period, impact: period, list: { limit: 1, includeNeverWorked: true } },
          ...{ queue: {}, lessons: { status: 'pending_review' }, toolErrors: {}, waiting: {} },
        }),
      'Console: procedures': () => page(scope, { list: {} }),
      'Console: a procedure': () =>
        page(scope, {
          ...{ get: procedure, graph: procedure, lineage: procedure },
          ...{ runs: procedure, questions: procedure },
        }),
      'Console: its failed runs': () =>
        page(scope, {
          get: procedure,
          runs: { ...procedure, ...period, allVersions: true, onlyFailed: true },
        }),
      'Console: a run': () => page(scope, { run, runQuestion: run, runLessons: run }),
      'Console: lessons and rules': () => page(scope, { lessons: {}, rules: {}, tools: {} }),
      'Console: recall': (n) => page(scope, { recall: questionOf(n) }),
    };
  },
};
