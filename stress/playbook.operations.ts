import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { unwrap } from 'nestjs-mnemosyne';
import type { Playbook } from 'nestjs-mnemosyne';
import { graphOf, wordEmbedder } from '../test/support/fixtures.js';
import type { App } from './app.js';
import { someRun } from './capture.operations.js';
import type { Client } from './client.js';
import { LEARNING_SCOPE, PARENT, parentOf, WRITTEN_CHECK } from './setting.js';

/** Agents ask the first, and scopes define the second key themselves. */
const QUESTIONS = { refund: 'please refund my kettle', one: 'what is the first key for' };
const FIRST_STEPS = [['find', 'check'], ['find'], ['check']];
/** Each procedure is missing from one of them. */
const EDITIONS = [0, 1, 2, 3, 4, 5, 6];
/** Its checks need each other, which an apply finds only after it has written all the rest. */
const REFUSED_EDITION = 7;

type PlaybookRule = Playbook['rules'][number];

const check = (tool: string, needs: string, status: PlaybookRule['status'] = 'approved') => ({
  spec: { kind: 'check' as const, tool, needs },
  status,
});

const LASTING_RULES: PlaybookRule[] = [
  { spec: { kind: 'check', ...WRITTEN_CHECK }, status: 'approved' },
  {
    spec: {
      kind: 'prefetch',
      tool: 'get_account',
      arguments: { accountId: { from: 'user', shape: 'a9_' } },
    },
    status: 'approved',
  },
];

/** Every part names the edition, so a reader can tell a whole playbook from a mix of two. */
function playbookOf(edition: number, era: number): Playbook {
  const procedures = Object.entries(QUESTIONS)
    .map(([key, question], index) => ({
      key,
      name: key,
      questions: [`${PARENT}/${question}`],
      instructions: `Follow edition ${edition}.`,
      graph: {
        ...graphOf(...FIRST_STEPS[(edition + index) % FIRST_STEPS.length]!, 'refund'),
        properties: { scope: PARENT, era, ...(edition === REFUSED_EDITION && { refused: true }) },
      },
    }))
    .filter((_, index) => edition !== index + 1);
  return {
    procedures,
    lessons: [{ text: `Greet as in edition ${edition}.` }],
    rules: [
      ...LASTING_RULES,
      check('refund', edition % 2 ? 'find' : 'check', edition < 4 ? 'approved' : 'learned'),
      check('stamp', `form_${edition}`),
      ...(edition === REFUSED_EDITION ? [check(`form_${edition}`, 'stamp')] : []),
    ],
  };
}

/** Leaves out the order of its lists, and fields without a value. */
function contentOf({ procedures, lessons, rules }: Playbook) {
  const lists: object[][] = JSON.parse(JSON.stringify([procedures, lessons, rules]));
  return lists.map((items) => new Set(items));
}

function requireWhole(playbook: Playbook): void {
  const edition = Number(playbook.lessons[0]?.text.match(/\d+/));
  const era = Number(playbook.procedures[0]?.graph.properties?.era);
  if (edition === REFUSED_EDITION) throw new Error('read a playbook that was refused');
  if (
    !EDITIONS.includes(edition) ||
    !isDeepStrictEqual(contentOf(playbook), contentOf(playbookOf(edition, era)))
  )
    throw new Error('read a playbook that no apply gave');
}

async function toApply(playbook: Playbook) {
  const questions = playbook.procedures.flatMap(({ questions }) => questions);
  const vectors = await wordEmbedder().embed(questions);
  const embeddings = new Map(questions.map((question, index) => [question, vectors[index]!]));
  return { scope: PARENT, playbook, embeddings, force: true };
}

export async function writeFirstPlaybook({ store }: App): Promise<void> {
  unwrap(await store.applyPlaybook(await toApply(playbookOf(0, 0))));
  unwrap(await store.addCheck({ scope: LEARNING_SCOPE, ...WRITTEN_CHECK }));
}

/** Changes the parent's playbook, beside a run of its own that no child may be told of. */
export async function changeParent(client: Client) {
  const { store, memory } = client.app;
  const scope = (client.scope = PARENT);
  const isFaulty = client.chance(0.3);
  const edition = isFaulty ? REFUSED_EDITION : client.pick(EDITIONS);
  const input = await toApply(playbookOf(edition, client.era));
  const applied = await client.call((options) => store.applyPlaybook(input, options), {
    hostFirst: isFaulty,
  });
  if (!applied !== isFaulty)
    throw new Error(applied ? 'applied checks that need each other' : 'refused a good playbook');
  client.saw(applied ? 'apply' : 'apply refused midway');
  requireWhole((await client.call((options) => store.readPlaybook({ scope }, options)))!);

  const { embedding: _, ...run } = someRun(client);
  const graph = { ...graphOf('refund'), properties: { scope, learned: true } };
  const learned = { ...run, graph, question: `${scope}/${QUESTIONS.refund} now` };
  await client.call((options) => memory.remember(learned, options));
}

/** Pulls the parent's playbook while it changes, and applies the folder to a new scope twice at once. */
export async function copyPlaybook(client: Client) {
  const { store, memory } = client.app;
  const scope = `copy of ${client.token()}`;
  const folder = await mkdtemp(join(client.folder, 'playbook-'));
  const apply = () => client.call((options) => memory.apply({ scope, folder }, options));

  await client.call((options) => memory.pull({ scope: PARENT, folder }, options));
  if ((await Promise.all([apply(), apply()])).includes(undefined))
    throw new Error('refused a folder that was pulled');
  const again = await apply();
  const playbook = await client.call((options) => store.readPlaybook({ scope }, options));
  await client.call((options) => store.eraseScope({ scope }, options));
  await rm(folder, { recursive: true });
  if (again?.changes.length !== 0) throw new Error('changed a scope by the same folder again');
  requireWhole(playbook!);
  client.saw('pull');
}

/** Gives an inherited procedure's id to the operations that run, review and adapt procedures. */
export async function recallInherited(client: Client) {
  const { scope } = client;
  const question = `${PARENT}/${client.pick(Object.values(QUESTIONS))}`;
  const found = await client.call((options) =>
    client.app.memory.recall({ scope, question }, options),
  );
  for (const { reasonlet } of found ?? []) {
    const { scope: owner, learned } = reasonlet.graph.properties ?? {};
    if (owner !== PARENT) continue;
    if (learned || !parentOf(scope)) throw new Error('was given what it does not inherit');
    client.saw('inherited procedure');
    client.reasonlets.add(scope, reasonlet.id);
  }
}
