import { describe, expect, it, jest } from '@jest/globals';
import { createSummaryMessage, experimental_createSteering, isStepCount, ToolLoopAgent } from 'ai';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { proceduresIn, QUESTION, useReplicas } from '../agent/agent-app.js';
import { aiSdkModel, aiSdkTools } from '../agent/mock-agents.js';
import { ASKED, useRules } from '../rules/frameworks-app.js';
import { newScope } from '../support/fixtures.js';

const boot = useReplicas();

async function setUp(script, agentOptions?) {
  const app = await boot(agentOptions);
  const scope = newScope();
  const run = app.agent.run({ scope });
  const settings = {
    model: aiSdkModel(script).model,
    tools: aiSdkTools(),
    stopWhen: isStepCount(9),
  };
  return { app, scope, run, settings, sdk: withMemory(run) };
}

it("captures an agent's stream, and calls both of the host's onEnd callbacks", async () => {
  const { run, sdk, settings } = await setUp([['refund'], 'Done.']);
  const onEnd = jest.fn();
  const agent = sdk.agent(new ToolLoopAgent({ ...settings, onEnd }));
  await (await agent.stream({ prompt: QUESTION, onEnd })).consumeStream();
  expect(await run.captured).toMatchObject({ verdict: { success: true } });
  expect(onEnd).toHaveBeenCalledTimes(2);
});

it('takes a call that toolApproval denies for refused, and one that it allows for no pause', async () => {
  const success = jest.fn(() => true);
  const script = [['find_order'], ['refund'], 'Sorry.'];
  const { app, scope, run, sdk, settings } = await setUp(script, { success });
  const toolApproval = { find_order: 'approved', refund: 'denied' };
  await sdk.generateText({ ...settings, toolApproval, prompt: QUESTION });
  await run.captured;
  expect(await proceduresIn(app, scope)).toMatchObject([{ tools: 'find_order' }]);
  expect(success.mock.calls[0][0].calls.map(({ refused }) => refused)).toEqual([undefined, true]);
});

it("takes no summary for the user's words", async () => {
  const success = jest.fn(() => true);
  const { run, sdk, settings } = await setUp([['refund'], 'Done.'], { success });
  const summary = createSummaryMessage('They talked about zanzibar.');
  await sdk.generateText({ ...settings, messages: [summary, { role: 'user', content: QUESTION }] });
  await run.captured;
  expect(success.mock.calls[0][0].question).toBe(QUESTION);
});

it('captures a stream that recovers by a retry', async () => {
  const { run, sdk, settings } = await setUp([['refund'], 'Done.']);
  const chunks = [
    { type: 'text-start', id: 't' },
    { type: 'text-delta', id: 't', delta: 'Let' },
    { type: 'error', error: new Error('overloaded') },
  ];
  jest
    .spyOn(settings.model, 'doStream')
    .mockResolvedValueOnce({ stream: ReadableStream.from(chunks) });
  const result = sdk.streamText({ ...settings, prompt: QUESTION, streamRetries: 1, onError() {} });
  expect(await result.text).toBe('Done.');
  expect(await run.captured).toMatchObject({ verdict: { success: true } });
});

it('learns nothing from a confirmation of work that a summary has replaced', async () => {
  const { run, sdk, settings } = await setUp([['refund'], 'Done.']);
  const messages = [
    { role: 'user', content: QUESTION },
    createSummaryMessage('The order was found, and the policy allows a refund.'),
    { role: 'user', content: 'Yes, please' },
  ];
  await sdk.generateText({ ...settings, messages });
  expect(await run.captured).toEqual({ status: 'skipped', reason: 'incomplete_history' });
});

describe.each(['generateText', 'streamText'])('a steering message in %s', (method) => {
  const OTHER = 'also add a note to my file';
  const toolsJudged = (success) =>
    success.mock.calls.map(([{ calls }]) => calls.map(({ tool }) => tool).join(' ')).sort();

  async function steer(scriptWith, input = {}) {
    const success = jest.fn(() => true);
    const steering = experimental_createSteering();
    const { app, scope, settings } = await setUp(scriptWith(steering), { success });
    const run = app.agent.run({ scope, ...input });
    const call = { ...settings, prompt: QUESTION, experimental_steering: steering };
    await (
      await withMemory(run)[method](call)
    ).text;
    return { app, scope, success, run, report: await run.captured };
  }
  const interrupting = (steering) => [
    () => (void steering.steer(OTHER), ['find_order']),
    ['annotate'],
    'Noted.',
  ];

  it('begins a run of its own after an answer', async () => {
    const { app, scope, success, run, report } = await steer((steering) => [
      () => (void steering.queue(OTHER), ['refund']),
      'Refunded.',
      ['annotate'],
      'Noted.',
    ]);
    expect(await proceduresIn(app, scope)).toMatchObject([
      { tools: 'annotate' },
      { tools: 'refund' },
    ]);
    expect(success.mock.calls.map(([{ answer }]) => answer).sort()).toEqual([
      'Noted.',
      'Refunded.',
    ]);
    expect([report.status, run.shown.length]).toEqual(['stored', 4]);
  });

  it('leaves the report of the work, if it only thanks for it', async () => {
    const { report } = await steer((steering) => [
      () => (void steering.queue('Thanks!'), ['refund']),
      'Refunded.',
      'You are welcome.',
    ]);
    expect(report).toMatchObject({ status: 'stored' });
  });

  it('has the work that it interrupts not judged', async () => {
    const { success } = await steer(interrupting);
    expect(toolsJudged(success)).toEqual(['annotate']);
    expect(success.mock.calls[0][0].question).toContain(OTHER);
  });

  it('is the start of the request if it comes before the first step', async () => {
    const { success } = await steer(
      (steering) => (void steering.steer(OTHER), [['annotate'], 'Noted.']),
    );
    expect(success.mock.calls.map(([{ question }]) => question)).toEqual([`${OTHER}\n${QUESTION}`]);
  });

  it('costs a task no step', async () => {
    const { app, scope } = await steer(interrupting, { task: 'T-1' });
    await app.agent.finishTask({ scope, task: 'T-1', outcome: { success: true } });
    expect(await proceduresIn(app, scope)).toMatchObject([{ tools: 'find_order annotate' }]);
  });
});

describe.each(['generateText', 'streamText'])('toolApproval in %s', (method) => {
  const setUpRules = useRules();
  const forms = (tool) => [
    ['a status', { [tool]: 'user-approval' }],
    ["a tool's function", { [tool]: () => 'user-approval' }],
    ['one function', ({ toolCall }) => (toolCall.toolName === tool ? 'user-approval' : undefined)],
  ];
  async function pathOf(script, toolApproval) {
    const settings = { ...aiSdkModel(script), tools: aiSdkTools(), stopWhen: isStepCount(9) };
    const sdk = withMemory((await setUpRules())());
    const { steps } = await sdk[method]({ ...settings, toolApproval, prompt: ASKED });
    return (await steps).map(({ content }) => content.at(-1).type);
  }

  it.each(forms('refund'))('comes after a hold, as %s', async (_, toolApproval) => {
    expect(await pathOf([['refund'], ['check_policy'], ['refund']], toolApproval)).toEqual([
      ...['tool-result', 'tool-error', 'tool-result'],
      'tool-approval-request',
    ]);
  });

  it.each(forms('find_order'))('keeps a tool from prefetch, as %s', async (_, toolApproval) => {
    expect(await pathOf(['Done.'], toolApproval)).toEqual(['text']);
  });
});
