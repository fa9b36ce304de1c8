import { createMCPClient } from '@ai-sdk/mcp';
import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { bootAgent, cuesIn, proceduresIn, QUESTION } from '../agent/agent-app.js';
import { aiSdkModel, aiSdkTools } from '../agent/mock-agents.js';
import { graphOf, newScope } from '../support/fixtures.js';
import { bearer, CURRENT, everythingIn, turn, useServers } from './host.js';

const serve = useServers();
const REFUND = ['find_order', 'refund'];
const NO_ADVICE = { next: [], procedures: [], lessons: [] };

describe.each(['Express', 'Fastify'])('on %s', (platform) => {
  it.each([
    [CURRENT, 'auto'],
    ['2025-11-25', 'legacy'],
  ])('advises a client of revision %s from the runs that it reported', async (revision, mode) => {
    const server = await serve({ platform });
    const { client, advise, report } = await server.connect({ scope: newScope() }, mode);
    expect(client.getNegotiatedProtocolVersion()).toBe(revision);
    expect(client.getInstructions()).toContain('get_advice');
    // From here on the client checks each result against its tool's schema.
    await client.listTools();

    const { runId, ...first } = await advise();
    expect(first).toMatchObject({ ...NO_ADVICE, text: expect.stringContaining(runId) });
    expect(await report(REFUND, { runId })).toMatchObject({ status: 'stored' });

    const advice = await advise();
    expect(advice.procedures[0].steps.map(({ tool }) => tool)).toEqual(REFUND);
    expect(advice.next).toMatchObject([{ tool: 'find_order', arguments: ['orderId'] }]);
    expect(advice.text).toContain('find_order');
    expect((await advise(['find_order'], { runId: advice.runId })).next).toMatchObject([
      { tool: 'refund' },
    ]);
    await server.settled();
    expect(server.logs).toEqual([]);
  });
});

it("serves the AI SDK's own MCP client", async () => {
  const { url } = await serve();
  const transport = { type: 'http', url: url.href, headers: bearer({ scope: newScope() }) };
  const client = await createMCPClient({ transport });
  const tools = await client.tools();
  await tools.report_run.execute({ conversation: [turn(REFUND)], success: true }, {});
  const { structuredContent } = await tools.get_advice.execute({ conversation: [turn()] }, {});
  await client.close();

  expect(structuredContent.next).toMatchObject([{ tool: 'find_order' }]);
});

it('teaches an AI SDK agent in the same scope, and in no other', async () => {
  const server = await serve();
  const [scope, other] = [newScope(), newScope()];
  await (await server.connect({ scope })).report(['check_policy', 'refund']);
  const { agent, module } = await bootAgent(server.dataSource);
  async function promptIn(scope) {
    const { model, prompts } = aiSdkModel(['Done.']);
    const call = { model, tools: aiSdkTools(), prompt: QUESTION };
    await withMemory(agent.run({ scope })).generateText(call);
    return prompts[0];
  }

  expect(await promptIn(scope)).toContain('check_policy');
  expect(await promptIn(other)).not.toContain('check_policy');
  expect(await (await server.connect({ scope: other })).advise()).toMatchObject(NO_ADVICE);
  await module.close();
});

it('stores no tool or argument that the host did not list, no value and no secret', async () => {
  const server = await serve();
  const scope = newScope();
  const { advise, report } = await server.connect({ scope });
  const calls = [
    { tool: 'find_order', arguments: { orderId: 'the_value', unlisted_argument: 1 } },
    { tool: 'unlisted_tool', failed: true, result: 'Error: unlisted_tool broke' },
    { tool: 'constructor' },
    'refund',
  ];
  const conversation = [turn(calls, `${QUESTION}, password=correcthorse`)];
  await report(REFUND);
  const { runId } = await advise([], { conversation });

  expect(await report([], { runId, conversation })).toMatchObject({
    status: 'stored',
    unlistedTools: ['unlisted_tool', 'constructor'],
  });
  expect(await proceduresIn(server, scope)).toEqual([
    { tools: 'find_order refund', runs: 2, successes: 2 },
  ]);
  expect(await everythingIn(server)).not.toMatch(/unlisted_|the_value|correcthorse|constructor/);
});

it('advises only the listed tools, and learns no argument from a list of names', async () => {
  const server = await serve();
  const scope = newScope();
  await (await server.connect({ scope, tools: REFUND })).report(REFUND);

  expect((await (await server.connect({ scope })).advise()).next[0].arguments ?? []).toEqual([]);
  const limited = await server.connect({ scope, tools: ['track_parcel'] });
  expect(await limited.advise()).toMatchObject(NO_ADVICE);
});

it("shows nothing of a learned procedure's own text", async () => {
  const server = await serve();
  const scope = newScope();
  const graph = graphOf(...REFUND);
  graph.nodes[0].name = "Look up Ada's order";
  const run = { outcome: { success: true }, provenance: { source: 'desk' } };
  unwrap(await server.memory.remember({ scope, question: QUESTION, name: 'Ada', graph, ...run }));
  const advice = await (await server.connect({ scope })).advise();

  expect(advice.procedures).toHaveLength(1);
  expect(JSON.stringify(advice)).not.toMatch(/Ada|kettle/);
});

it('learns by the request, and not by a greeting or a bare yes', async () => {
  const server = await serve();
  const scope = newScope();
  const { advise, report } = await server.connect({ scope });
  const opening = [turn([], 'Hello!'), turn(['find_order'])];
  await report([], { conversation: [...opening, turn(['refund'], 'yes'), turn([], 'thanks')] });

  expect(new Set(await cuesIn(server, scope))).toEqual(new Set([QUESTION]));
  expect(await advise([], { conversation: [...opening, turn([], 'yes')] })).toMatchObject({
    procedures: [{ steps: [{ tool: 'find_order' }, { tool: 'refund' }], waitedForUser: true }],
    next: [],
  });
  expect(await advise([], { conversation: [turn([], 'yes')] })).toMatchObject(NO_ADVICE);
});

it("applies the host's stepName, toolFailed and ignoreTools", async () => {
  const agent = {
    stepName: ({ input }) => input.reason,
    toolFailed: ({ output }) => output === 'nope',
    ignoreTools: ['think'],
  };
  const server = await serve({ agent });
  const scope = newScope();
  const { executionId } = await (
    await server.connect({ scope })
  ).report([
    'think',
    { tool: 'find_order', arguments: {}, result: 'nope' },
    { tool: 'refund', arguments: { reason: 'broken' } },
  ]);

  expect(unwrap(await server.executions.get({ scope, executionId })).record.steps).toEqual([
    { tool: 'find_order', failed: true },
    { tool: 'refund', stepName: 'broken', failed: false },
  ]);
});

it("counts the verdict as the agent's, and asks no evaluator", async () => {
  const evaluator = () => ({ success: true });
  const server = await serve({ mnemosyne: { evaluator } });
  const scope = newScope();
  const { report } = await server.connect({ scope, subjectId: 'ada' });
  const { executionId } = await report(REFUND, { success: false });

  expect(unwrap(await server.executions.get({ scope, executionId }))).toMatchObject({
    verdict: { success: false, by: 'agent' },
    provenance: { source: 'mcp', subjectId: 'ada' },
  });
});

it("holds a lesson from clients' errors for review", async () => {
  const server = await serve();
  const scope = newScope();
  const declined = { tool: 'refund', failed: true, result: 'card 4471 was declined' };
  for (const subjectId of ['ada', 'bo', 'cy']) {
    const { advise, report } = await server.connect({ scope, subjectId });
    await report([declined, 'find_order'], { runId: (await advise()).runId });
  }
  const { advise } = await server.connect({ scope });
  expect((await advise([declined])).lessons).toEqual([]);

  const [{ id: lessonId }] = unwrap(await server.store.listLessons({ scope })).items;
  unwrap(await server.store.approveLesson({ scope, lessonId }));
  expect((await advise([declined])).lessons).toMatchObject([
    { text: expect.stringContaining('card * was declined') },
  ]);
});

it("tells a client that the host's guard refused its run", async () => {
  const server = await serve({ mnemosyne: { guard: () => ({ allow: false }) } });
  const scope = newScope();

  expect((await (await server.connect({ scope })).report(REFUND)).error).toMatch(/^Blocked/);
  expect(await proceduresIn(server, scope)).toEqual([]);
});
