import { expect, it } from '@jest/globals';
import { proceduresIn, QUESTION } from '../agent/agent-app.js';
import { newScope } from '../support/fixtures.js';
import { turn, useServers } from './host.js';

const serve = useServers();
const refund = { tool: 'refund', arguments: { orderId: 'A-1001' } };
const withCall = (call) => ({ conversation: [turn([{ ...refund, ...call }])] });

it.each([
  ['null for what is optional', { runId: null, tokens: null, ...withCall({ result: null }) }],
  ['"" for what is optional', { runId: '', durationMs: '', ...withCall({ failed: '' }) }],
  ['a turn whose calls are null', { conversation: [{ user: 'Hi', calls: null }, turn([refund])] }],
  ['a conversation as JSON text', { conversation: JSON.stringify([turn([refund])]) }],
  ['calls as JSON text', { conversation: [{ user: QUESTION, calls: JSON.stringify([refund]) }] }],
  ['arguments as JSON text', withCall({ arguments: '{"orderId":"A-1001"}' })],
  ['scalars as text', { success: 'true', tokens: '120', ...withCall({ failed: 'false' }) }],
  ['extra keys', { scope: 'other', ...withCall({ id: 'call_1' }) }],
  ['a long result', withCall({ result: 'row '.repeat(20_000) })],
  ['a result that is no text', withCall({ result: { refunded: true } })],
  ...['mcp__shop__', 'mcp__my_shop__', 'mcp_shop_', 'shop___', 'functions.shop.', 'shop/'].map(
    (prefix) => [`the prefix ${prefix}`, withCall({ tool: `${prefix}refund` })],
  ),
])('learns from a report with %s', async (_, input) => {
  const { advise, report } = await (await serve()).connect({ scope: newScope() });

  expect(await report([refund], input)).toMatchObject({ status: 'stored', unlistedTools: [] });
  expect((await advise()).procedures).toMatchObject([
    { steps: [{ tool: 'refund', arguments: ['orderId'] }] },
  ]);
});

it("does not advise a tool again that ran under a client's prefix", async () => {
  const { advise, report } = await (await serve()).connect({ scope: newScope() });
  await report(['find_order', 'refund']);

  expect((await advise(['mcp__shop__find_order'])).next).toMatchObject([{ tool: 'refund' }]);
  expect((await advise(['mcp__shop__find_order', 'mcp__shop__refund'])).next).toEqual([]);
});

it('learns no call that was refused or failed, or whose name only ends like a listed one', async () => {
  const server = await serve();
  const scope = newScope();
  const { report } = await server.connect({ scope });
  const { unlistedTools } = await report([
    'find_order',
    'deny_refund',
    'mcp__shop__deny_refund',
    { ...refund, refused: true },
    { ...refund, result: { error: 'Too late' } },
  ]);

  expect(unlistedTools).toEqual(['deny_refund', 'mcp__shop__deny_refund']);
  expect(await proceduresIn(server, scope)).toMatchObject([{ tools: 'find_order' }]);
});

it('lists schemas that Gemini takes, and that allow extra keys', async () => {
  const { client } = await (await serve()).connect({ scope: newScope(), mayJudge: true });
  const { tools } = await client.listTools();

  expect(JSON.stringify(tools)).not.toContain('propertyNames');
  expect(JSON.stringify(tools.map(({ inputSchema }) => inputSchema))).not.toContain(
    '"additionalProperties":false',
  );
});

it('gives the whole text to a client that shows only structured content', async () => {
  const { client, report } = await (await serve()).connect({ scope: newScope() });
  await report(['find_order', 'refund']);
  const { content, structuredContent } = await client.callTool({
    name: 'get_advice',
    arguments: { conversation: [turn()] },
  });

  expect(structuredContent.text).toContain('find_order');
  expect(content[0].text).toBe(`${structuredContent.text}\nrunId: ${structuredContent.runId}`);
});
