import { coerceMessageLikeToMessage } from '@langchain/core/messages';
import type { BaseMessageLike } from '@langchain/core/messages';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import * as ai from 'ai';
import * as langChain from 'langchain';
import type { AgentRun } from 'nestjs-mnemosyne/agent';
import * as forAiSdk from 'nestjs-mnemosyne/ai-sdk';
import * as forLangChain from 'nestjs-mnemosyne/langchain';
import * as z from 'zod';
import { aiSdkModel, LangChainModel } from '../../agents/mocks.js';
import type { Script } from '../../agents/mocks.js';
import { FORMATS, messagesOf } from './formats.js';
import type { Turns } from './formats.js';
import type { Subject } from './host.js';
import { teach } from './scope.js';
import { conversation, range, toolsFor } from './shop.js';

const TOPICS = 6;
const schema = z.looseObject({});

/** Calls a tool, and then answers. */
const script: Script = (prompt) =>
  prompt.some(({ resultOf }) => resultOf === 'new')
    ? { calls: [], answer: 'Done.' }
    : { calls: [{ id: 'new', name: 'check_0', args: {} }], answer: '' };

/** One turn, with memory if it gets a run. */
type Turn = (run?: AgentRun) => PromiseLike<unknown>;

function aiSdkTurn(history: Turns, question: string): Turn {
  const earlier = messagesOf(history, FORMATS['AI SDK']) as ai.ModelMessage[];
  const messages = [...earlier, { role: 'user', content: question } as const];
  const tool = ai.tool({ inputSchema: schema, execute: () => 'ok' });
  const tools = Object.fromEntries(toolsFor(TOPICS).map((name) => [name, tool]));
  const settings = { model: aiSdkModel(script), tools, messages, stopWhen: ai.stepCountIs(5) };
  return (run) => (run ? forAiSdk.withMemory(run) : ai).generateText(settings);
}

function langChainTurn(history: Turns, content: string): Turn {
  const messages = ([...messagesOf(history), { role: 'user', content }] as BaseMessageLike[]).map(
    coerceMessageLikeToMessage,
  );
  const tools = toolsFor(TOPICS).map((name) => langChain.tool(() => 'ok', { name, schema }));
  const settings = { model: new LangChainModel({ script }), tools };
  const plain = langChain.createAgent(settings);
  const advised = langChain.createAgent({
    ...settings,
    middleware: [forLangChain.memoryMiddleware()],
  });
  return (run) => (run ? forLangChain.withMemory(run).agent(advised) : plain).invoke({ messages });
}

export const history: Subject = {
  sizes: [2, 200],
  describe: (turns) => `${turns} earlier turns`,
  async prepare(host, length) {
    const scope = `${length} turns`;
    await teach(host, scope, TOPICS);
    const turns = range(length / 2).flatMap((n) => conversation(1_000 + n, TOPICS).turns);
    const { question } = conversation(2_000, TOPICS);
    const rowsOf = (name: string, turn: Turn) => ({
      [`${name}: a turn without memory`]: async () => turn(),
      async [`${name}: with it`]() {
        const run = host.agentMemory.run({ scope });
        await turn(run);
        const { reason } = (await run.captured) as { reason?: string };
        if (reason !== 'no_verdict') throw new Error(`The run ended with ${reason}.`);
      },
    });

    const client = new Client(
      { name: 'bench', version: '1' },
      { versionNegotiation: { mode: { pin: '2026-07-28' } } },
    );
    const options = { requestInit: { headers: { scope } } };
    await client.connect(new StreamableHTTPClientTransport(new URL('/mcp', host.url), options));
    const reported = turns.map(({ question: user, calls }) => ({
      user,
      calls: calls.map(({ input, output, ...call }) => ({
        ...call,
        arguments: input,
        result: call.failed ? output : undefined,
      })),
    }));
    const overMcp = (name: string, more?: object) => async (n: number) => {
      const input = { conversation: [...reported, { user: `${question} case${n}` }], ...more };
      if ((await client.callTool({ name, arguments: input })).isError)
        throw new Error(`${name} failed.`);
    };
    return {
      ...rowsOf('AI SDK', aiSdkTurn(turns, question)),
      ...rowsOf('LangChain', langChainTurn(turns, question)),
      'MCP: `get_advice`': overMcp('get_advice'),
      'MCP: `report_run`': overMcp('report_run', { success: true }),
    };
  },
};
