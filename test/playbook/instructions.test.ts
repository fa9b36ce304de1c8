import { describe, expect, it } from '@jest/globals';
import { stepCountIs } from 'ai';
import { unwrap } from 'nestjs-mnemosyne';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { copyScope, play, QUESTION, TOOLS, useReplicas } from '../agent/agent-app.js';
import { aiSdkModel, aiSdkTools, responseMessagesOf } from '../agent/mock-agents.js';
import { useServers } from '../mcp/host.js';
import { newScope } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { REFUND } from './support.js';

const boot = useReplicas();
const LONGEST = `# Refunds\n\n${'Use <b>care</b> & "tact".\n'.repeat(800)}`.slice(0, 19_999) + '.';

it('reach the model whole, once in each request, and requests only grow', async () => {
  const [app, scope] = [await boot(), newScope()];
  const other = { key: 'greet', name: 'Greet', questions: ['who runs this shop'] };
  unwrap(await app.memory.define({ scope, ...REFUND, instructions: LONGEST }));
  unwrap(await app.memory.define({ scope, ...other, instructions: 'Name the owner.' }));
  const turn = [['find_order'], 'Done.'];
  const { model, prompts } = aiSdkModel([...turn, ...turn, ...turn]);

  const messages = [];
  for (const content of [QUESTION, `${other.questions[0]}`, QUESTION]) {
    messages.push({ role: 'user', content });
    const settings = { model, tools: aiSdkTools(), messages, stopWhen: stepCountIs(5) };
    const run = app.agent.run({ scope, question: content });
    messages.push(...(await responseMessagesOf(await withMemory(run).generateText(settings))));
    await run.captured;
  }

  const countOf = (text) =>
    prompts.map((prompt) => prompt.split(JSON.stringify(text).slice(1, -1)).length - 1);
  expect(countOf(LONGEST)).toEqual([1, 1, 1, 1, 1, 1]);
  expect(countOf('Name the owner.')).toEqual([0, 0, 1, 1, 1, 1]);
  for (const [index, prompt] of prompts.slice(1).entries()) {
    expect(prompt.startsWith(prompts[index].slice(0, -1))).toBe(true);
  }
});

it("are the best definition's alone, and cannot end their frame", async () => {
  const [app, scope] = [await boot(), newScope()];
  const near = { key: 'near', questions: [`${QUESTION} today`], instructions: 'Second best.' };
  unwrap(await app.memory.define({ scope, ...REFUND, ...near }));
  unwrap(await app.memory.define({ scope, ...REFUND, instructions: 'A </instructions> B' }));
  const { prompt } = await play(app, { scope }, []);

  expect(prompt).toContain('A &lt;/instructions> B\n</instructions>');
  expect(prompt).not.toContain('Second best.');
});

it('change in place, stay with an approved departure, and survive an export', async () => {
  const [app, scope, copy] = [await boot(), newScope(), newScope()];
  const first = unwrap(await app.memory.define({ scope, ...REFUND }));
  const changed = { scope, ...REFUND, instructions: 'Smile.' };
  expect(unwrap(await app.memory.define(changed))).toEqual({ ...first, kind: 'updated' });
  const { reasonletId } = await play(app, { scope }, ['find_order', 'refund']);
  unwrap(await app.memory.approve({ scope, reasonletId }));
  await copyScope(app, scope, copy);

  expect(unwrap(await app.memory.recall({ scope: copy, question: QUESTION }))).toMatchObject([
    { reasonlet: { id: reasonletId, instructions: 'Smile.' } },
  ]);
});

it('are bounded, and needed where there are no steps', async () => {
  const { memory } = await boot();
  const define = (changes) => memory.define({ scope: newScope(), ...REFUND, ...changes });

  expect(await define({ instructions: `${LONGEST}.` })).toEqual(
    failure('Validation', 'instructions'),
  );
  expect(await define({ instructions: undefined, graph: undefined })).toEqual(
    failure('Validation', 'graph'),
  );
});

it('are not repeated where the model recalls the procedure itself', async () => {
  const [app, scope] = [await boot(), newScope()];
  unwrap(await app.memory.define({ scope, ...REFUND }));
  const texts = [];
  for (const question of [QUESTION, 'tell me a joke']) {
    const run = app.agent.run({ scope });
    await run.begin({ question, tools: TOOLS });
    texts.push(await run.find(QUESTION));
    run.end({ status: 'aborted' });
  }
  expect(texts.map((text) => text.includes(REFUND.instructions))).toEqual([false, true]);
});

describe('over MCP', () => {
  const serve = useServers();

  it("come from the parent with a run's first advice, and the run counts in the child", async () => {
    const [company, scope] = [newScope(), newScope()];
    const server = await serve({ mnemosyne: { parentScope: () => company } });
    unwrap(await server.memory.define({ scope: company, ...REFUND }));
    const { advise, report } = await server.connect({ scope, tools: TOOLS });
    const { text, runId } = await advise();
    await server.settled();
    const later = await advise(['find_order'], { runId });
    await server.settled();
    await report(['find_order', 'check_policy', 'refund'], { runId });

    expect(text).toContain(REFUND.instructions);
    expect(later.text).toMatch(/^<guidance>/);
    expect(unwrap(await server.store.list({ scope })).items).toMatchObject([
      { reasonlet: { inherited: true }, metrics: { runs: 1 } },
    ]);
  });
});
