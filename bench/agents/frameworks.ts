import * as ai from 'ai';
import * as langChain from 'langchain';
import type { AgentRun } from 'nestjs-mnemosyne/agent';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { memoryMiddleware, withMemory as withLangChainMemory } from 'nestjs-mnemosyne/langchain';
import { TOOLS } from '../support/conversations.js';
import { aiSdkModel, LangChainModel, toolInput } from './mocks.js';

/** One turn, which has Mnemosyne's memory if it gets a run. */
export type Turn = (question: string, run?: AgentRun) => PromiseLike<unknown>;

/** In the prompt when Mnemosyne advises a step. */
export const ADVISED = 'At this point, similar runs';

const aiSdkTools = Object.fromEntries(
  TOOLS.map((name) => [name, ai.tool({ inputSchema: toolInput, execute: () => 'ok' })]),
);
const settings = (prompt: string) => ({
  model: aiSdkModel(),
  tools: aiSdkTools,
  prompt,
  stopWhen: ai.stepCountIs(5),
});
const aiSdk = (run?: AgentRun) => (run ? withMemory(run) : ai);

export const generateText: Turn = (question, run) => aiSdk(run).generateText(settings(question));

export const streamText: Turn = (question, run) =>
  aiSdk(run).streamText(settings(question)).consumeStream();

const model = new LangChainModel({});
const tools = TOOLS.map((name) => langChain.tool(() => 'ok', { name, schema: toolInput }));
const advisedAgent = langChain.createAgent({ model, tools, middleware: [memoryMiddleware()] });
const langChainAgent = langChain.createAgent({ model, tools });

export const invoke: Turn = (content, run) => {
  const input = { messages: [{ role: 'user', content }] };
  return (run ? withLangChainMemory(run).agent(advisedAgent) : langChainAgent).invoke(input);
};
