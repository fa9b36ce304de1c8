import { describe, expect, it, jest } from '@jest/globals';
import { convertToModelMessages, hasToolCall, readUIMessageStream, stepCountIs, tool } from 'ai';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import * as z from 'zod';
import { gate } from '../agent/agent-app.js';
import { aiSdkModel, aiSdkTools, responseMessagesOf } from '../agent/mock-agents.js';
import { ASKED, expireLimit, meeting, useRules } from './frameworks-app.js';

const setUp = useRules();
const HELD = 'This call was not run';

const withTool = (name, changes) => ({
  ...aiSdkTools(),
  [name]: { ...aiSdkTools()[name], ...changes },
});

describe.each(['generateText', 'streamText'])('%s', (method) => {
  /** `path` has each step's results: `!` marks an error, and `?` a request for approval. */
  async function ask(run, script, settings = {}) {
    const { model, prompts } = aiSdkModel(script);
    const defaults = { model, tools: aiSdkTools(), stopWhen: stepCountIs(9) };
    const messages = [{ role: 'user', content: ASKED }];
    const result = await withMemory(run)[method]({ ...defaults, messages, ...settings });
    const marks = { 'tool-result': '', 'tool-error': '!', 'tool-approval-request': '?' };
    const path = (await result.steps).map(({ content }) =>
      content
        .filter(({ type }) => type in marks)
        .map(({ type, toolName, toolCall }) => (toolName ?? toolCall.toolName) + marks[type])
        .sort()
        .join('+'),
    );
    const stored = JSON.stringify([...messages, ...(await responseMessagesOf(result))]);
    return { path, prompts, messages: JSON.parse(stored) };
  }

  describe('a held call', () => {
    it('does not meet hasToolCall', async () => {
      const script = [['refund'], ['check_policy'], ['refund']];
      const run = (await setUp({}))();
      const { path, prompts } = await ask(run, script, { stopWhen: hasToolCall('refund') });
      expect(path).toEqual(['refund!', 'check_policy', 'refund']);
      expect(prompts[1]).toContain(HELD);
    });

    it('comes before its approval, and an approved call runs', async () => {
      const newRun = await setUp({});
      const tools = withTool('refund', { needsApproval: true });
      const script = [['check_policy', 'refund'], ['refund']];
      const { path, messages } = await ask(newRun(), script, { tools });
      expect(path).toEqual(['check_policy+refund!', 'refund?']);

      const { approvalId } = messages.at(-1).content.at(-1);
      const content = [{ type: 'tool-approval-response', approvalId, approved: true }];
      const resumed = { tools, messages: [...messages, { role: 'tool', content }] };
      expect((await ask(newRun(), ['Done.'], resumed)).prompts[0]).toContain('refunded');
    });

    it('is not held at a step that lacks its prerequisite', async () => {
      const prepareStep = () => ({ activeTools: ['refund'] });
      const { path } = await ask((await setUp({}))(), [['refund'], 'Done.'], { prepareStep });
      expect(path).toEqual(['refund', '']);
    });

    it('leaves a tool that streams, or is an instance of a class, as it was', async () => {
      class Refund {
        #word = 'refunded';
        inputSchema = z.object({ orderId: z.string() });
        async *execute() {
          yield* ['started', this.#word];
        }
      }
      const tools = { ...aiSdkTools(), refund: new Refund() };
      const script = [['refund'], ['check_policy'], ['refund'], 'Done.'];
      const { path, prompts } = await ask((await setUp({}))(), script, { tools });
      expect(path).toEqual(['refund!', 'check_policy', 'refund', '']);
      expect(prompts[3]).toContain('refunded');
    });
  });

  describe('prefetch', () => {
    it("is a step that the host's hooks see, and its limits do not count", async () => {
      const [prepared, finished] = [[], []];
      const { path, prompts } = await ask((await setUp())(), [['check_policy'], ['refund']], {
        stopWhen: stepCountIs(2),
        prepareStep: ({ stepNumber, steps, messages }) =>
          void prepared.push([stepNumber, steps.length, messages.length]),
        onStepFinish: ({ model }) => void finished.push(model.modelId),
      });
      expect(path).toEqual(['find_order', 'check_policy', 'refund']);
      expect(prompts[0]).toContain('found');
      expect(prepared.map(String)).toEqual(['0,0,1', '0,0,3', '1,1,5']);
      expect(finished).toEqual(['prefetch', 'mock-model-id', 'mock-model-id']);
    });

    it('makes its calls side by side, which meet a check', async () => {
      const tools = withTool('find_order', { execute: meeting() });
      const messages = [{ role: 'user', content: `${ASKED} A-1002` }];
      const { path } = await ask((await setUp())(), [['complain'], 'Done.'], { tools, messages });
      expect(path).toEqual(['find_order+find_order', 'complain', '']);
    });

    it('leaves the model its one step when there is no stopWhen', async () => {
      const { path } = await ask((await setUp())(), [['check_policy']], { stopWhen: undefined });
      expect(path).toEqual(['find_order', 'check_policy']);
    });

    it("shows its results to the host's prepareStep before the model, whose changes apply once", async () => {
      const prepareStep = ({ messages }) => ({
        messages: JSON.parse(
          JSON.stringify(messages).replace('"found"', '"hidden"').replace('please', 'please now'),
        ),
      });
      const { prompts } = await ask((await setUp())(), ['Done.'], { prepareStep });
      expect(prompts[0]).toMatch(/please now refund.*hidden/);
    });

    it.each([
      ['toolChoice is forced', { toolChoice: 'required' }],
      ['prepareStep forces it', { prepareStep: () => ({ toolChoice: 'required' }) }],
      ['the tool is not active', { activeTools: ['check_policy'] }],
      ['the step lacks the tool', { prepareStep: () => ({ activeTools: ['check_policy'] }) }],
      ['it needs approval', { tools: withTool('find_order', { needsApproval: () => true }) }],
      ['the client runs it', { tools: withTool('find_order', { execute: undefined }) }],
      [
        'its schema refuses the input',
        { tools: withTool('find_order', { inputSchema: z.object({ orderId: z.uuid() }) }) },
      ],
    ])('is off if %s', async (_, settings) => {
      const oneStep = { ...settings, stopWhen: stepCountIs(1) };
      expect((await ask((await setUp())(), [['check_policy']], oneStep)).path).toEqual([
        'check_policy',
      ]);
    });

    function hanging() {
      const started = gate();
      const execute = (_, { abortSignal }) => new Promise(() => started.open(abortSignal));
      return { started: started.opened, tools: withTool('find_order', { execute }) };
    }

    it('gives up on a tool that hangs, and aborts it', async () => {
      const [{ started, tools }, run] = [hanging(), (await setUp())()];
      expireLimit(jest, started);
      expect((await ask(run, ['Done.'], { tools })).path).toEqual(['find_order!', '']);
      expect((await started).aborted).toBe(true);
    });

    it('ends with an abort, and calls no model', async () => {
      const [{ started, tools }, controller] = [hanging(), new AbortController()];
      const { model, prompts } = aiSdkModel(['Done.']);
      const asked = ask((await setUp())(), [], { model, tools, abortSignal: controller.signal });
      await started;
      controller.abort();
      await asked.catch(() => undefined);
      expect([(await started).aborted, prompts]).toEqual([true, []]);
    });
  });
});

describe('a chat UI', () => {
  async function reply(run, script, chat) {
    const { model } = aiSdkModel(script);
    const messages = await convertToModelMessages(chat);
    const settings = { model, messages, tools: aiSdkTools(), stopWhen: stepCountIs(9) };
    const stream = withMemory(run)
      .streamText(settings)
      .toUIMessageStream({ onError: () => 'Oops.' });
    let message;
    for await (message of readUIMessageStream({ stream, terminateOnError: true }));
    return JSON.parse(JSON.stringify(message));
  }
  const asked = { role: 'user', parts: [{ type: 'text', text: ASKED }] };

  it('keeps the marks of prefetched and held calls, though it hides errors', async () => {
    const newRun = await setUp();
    const first = await reply(newRun(), [['refund'], 'Sorry.'], [asked]);
    expect(JSON.stringify(first)).not.toContain(HELD);

    const run = newRun();
    const open = jest.spyOn(run, 'open');
    await reply(run, ['Done.'], [asked, first, asked]);
    expect(open.mock.calls[0][0].history[0].steps.flat()).toMatchObject([
      { tool: 'find_order', prefetched: true },
      { tool: 'refund', held: true },
    ]);
  });

  it("gets one copy of memory's sealed text", async () => {
    const run = (await setUp({}))();
    const { seal } = await (await setUp({}))().brief([]);
    run.brief = async () => ({ seal, written: 'Ask first.' });
    const message = await reply(run, [['find_order', 'check_policy'], 'Done.'], [asked]);
    expect(JSON.stringify(message).match(/"written"/g)).toHaveLength(1);
  });
});

it('tells the core which tools it cannot hold', async () => {
  const run = (await setUp({}))();
  const open = jest.spyOn(run, 'open');
  const tools = { ...aiSdkTools(), pick: tool({ inputSchema: z.object({}) }) };
  await withMemory(run).generateText({ ...aiSdkModel(['Done.']), tools, prompt: ASKED });
  expect(open.mock.calls[0][0].uncheckedTools).toEqual(['pick']);
});
