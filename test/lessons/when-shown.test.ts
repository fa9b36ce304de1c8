import { expect, it, jest } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { payloadCodec } from '../support/codec.js';
import { graphOf, wordEmbedder } from '../support/fixtures.js';
import { classroom, NO_BALANCE, THREE, WARNING } from './support.js';

const QUESTION = 'please return my broken kettle';
const REFUND_FAILED = { steps: [{ tool: 'refund', failed: true }] };
const after = (...tools) => ({ steps: tools.map((tool) => ({ tool })) });

const embedder = wordEmbedder();
const app = useApp({ embedder });

async function shown({ scope }, query = {}, { memory } = app) {
  const advice = unwrap(await memory.advise({ scope, question: QUESTION, steps: [], ...query }));
  return advice.lessons.map(({ text }) => text);
}

async function teach({ scope }, ...tools) {
  const run = { question: QUESTION, outcome: { success: true }, provenance: { source: 'test' } };
  return unwrap(
    await app.memory.remember({ scope, ...run, graph: graphOf(...tools), impersonal: true }),
  );
}

it('warns of a tool that has just failed or comes next, and not before', async () => {
  const acme = classroom(app);
  await acme.meet(THREE);
  await teach(acme, 'find_order', 'check_policy', 'check_stock', 'refund');
  expect(await shown(acme)).toEqual([]);
  expect(await shown(acme, after('find_order'))).toEqual([]);
  expect(await shown(acme, after('find_order', 'check_policy', 'check_stock'))).toEqual([WARNING]);
  expect(await shown(acme, { question: 'hello there', ...REFUND_FAILED })).toEqual([WARNING]);
});

it('shows no lesson that waits for review, is retired or has faded', async () => {
  const acme = classroom(app);
  await acme.meet(THREE);
  await acme.propose('ada', 'proposed');
  const [proposed] = await acme.lessons();
  expect(await shown(acme, REFUND_FAILED)).toEqual([WARNING]);

  await acme.approve(proposed);
  await acme.age(62);
  expect(await shown(acme, REFUND_FAILED)).toEqual(['proposed']);
  await acme.retire(proposed);
  expect(await shown(acme, REFUND_FAILED)).toEqual([]);
});

it("shows a procedure's lesson with its later versions, and a general one always", async () => {
  const acme = classroom(app);
  const define = async (tool) => {
    const definition = { key: 'return', name: 'Return', questions: [QUESTION] };
    return unwrap(
      await app.memory.define({ scope: acme.scope, ...definition, graph: graphOf(tool) }),
    );
  };
  await acme.add({ text: 'on returns', reasonletId: (await define('v1')).reasonletId });
  await acme.add({ text: 'general' });
  await define('v2');
  expect(await shown(acme)).toEqual(['on returns', 'general']);
  expect(await shown(acme, { question: 'what time is it' })).toEqual(['general']);
});

it('shows every lesson that people wrote for all requests', async () => {
  const acme = classroom(app);
  const texts = ['one', 'two', 'three', 'four', 'five'];
  for (const text of texts) await acme.add({ text });
  expect(await shown(acme)).toEqual(texts);
});

it("shows a person's lesson to any agent that has its tool, the same at every step", async () => {
  const acme = classroom(app);
  const { reasonletId } = await teach(acme, 'find_order', 'refund');
  await acme.add({ text: 'on refund', tool: 'refund' });
  await acme.add({ text: 'on deleting', tool: 'delete_account' });
  await acme.add({ text: 'on the procedure', reasonletId });

  for (const query of [after(), after('other'), after('find_order', 'refund'), REFUND_FAILED]) {
    expect(await shown(acme, query)).toEqual(['on refund', 'on deleting', 'on the procedure']);
  }
  const deleting = { question: 'erase everything', availableTools: ['delete_account'] };
  expect(await shown(acme, deleting)).toEqual(['on deleting']);
});

it('warns of a tool although the agent lacks another that its procedure uses', async () => {
  const acme = classroom(app);
  await acme.meet(THREE);
  await teach(acme, 'find_order', 'refund', 'send_mail');
  const query = { ...after('find_order'), availableTools: ['find_order', 'refund'] };
  expect(await shown(acme, query)).toEqual([WARNING]);
});

it('names no tool that the agent lacks', async () => {
  const acme = classroom(app);
  await acme.meet(THREE, { ...NO_BALANCE, next: { tool: 'top_up' } });
  const given = (...availableTools) => shown(acme, { ...REFUND_FAILED, availableTools });
  expect(await given('refund', 'top_up')).toEqual([`${WARNING} What worked next: top_up.`]);
  expect(await given('refund')).toEqual([WARNING]);
  expect(await given('top_up')).toEqual([]);
});

it('shows three learned lessons beside all that people wrote, and decodes no others', async () => {
  const decode = jest.fn(payloadCodec.decode);
  const encoding = await boot(app.dataSource, {
    embedder,
    payloadCodec: { ...payloadCodec, decode },
  });
  const acme = classroom({ ...app, ...encoding });
  const written = ['one', 'two', 'three'];
  for (const text of written) await acme.add({ text, tool: 'refund' });
  await acme.meet([...THREE, 'di']);
  await acme.meet(THREE, undefined, {
    errors: [...'abc'].map((text) => ({ tool: 'refund', text })),
  });

  decode.mockClear();
  expect(await shown(acme, REFUND_FAILED, encoding)).toEqual([
    ...written,
    WARNING,
    expect.any(String),
    expect.any(String),
  ]);
  expect(decode).toHaveBeenCalledTimes(6);
});
