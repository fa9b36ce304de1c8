import type { Playbook } from 'nestjs-mnemosyne';
import { graphOf, wordEmbedder } from '../test/support/fixtures.js';
import { someRun } from './capture.operations.js';
import type { Client } from './client.js';
import { PARENT, parentOf } from './setting.js';

/** Agents ask the first, and scopes define the second key themselves. */
const QUESTIONS = { refund: 'please refund my kettle', one: 'what is the first key for' };

function somePlaybook(client: Client): Playbook {
  const procedures = Object.entries(QUESTIONS)
    .filter(() => client.chance(0.85))
    .map(([key, question]) => ({
      key,
      name: key,
      questions: [`${PARENT}/${question}`],
      instructions: `Follow rule ${client.era}.`,
      graph: {
        ...graphOf(...client.pick([['find', 'check'], ['find'], ['check']]), 'refund'),
        properties: { scope: PARENT, era: client.era },
      },
    }));
  const spec = { kind: 'check', tool: 'refund', needs: client.pick(['find', 'check']) } as const;
  return {
    procedures,
    lessons: [{ text: `Greet in way ${client.pick([1, 2, 3])}.` }],
    rules: [{ spec, status: client.pick(['approved', 'learned'] as const) }],
  };
}

/** Changes the parent's playbook, beside a run of its own that no child may be told of. */
export async function changeParent(client: Client) {
  const { store } = client.app;
  const scope = (client.scope = PARENT);
  const playbook = somePlaybook(client);
  const questions = playbook.procedures.flatMap(({ questions }) => questions);
  const vectors = await wordEmbedder().embed(questions);
  const embeddings = new Map(questions.map((question, index) => [question, vectors[index]!]));
  const input = { scope, playbook, embeddings, force: true };
  if (!(await client.call((options) => store.applyPlaybook(input, options)))) {
    throw new Error('the playbook was refused');
  }

  const { embedding: _, ...run } = someRun(client);
  const graph = { ...graphOf('refund'), properties: { scope, learned: true } };
  const learned = { ...run, graph, question: `${scope}/${QUESTIONS.refund} now` };
  await client.call((options) => client.app.memory.remember(learned, options));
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
    client.answered('inherited');
    client.reasonlets.add(scope, reasonlet.id);
  }
}
