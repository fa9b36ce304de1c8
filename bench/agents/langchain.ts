import { HumanMessage } from '@langchain/core/messages';
import type { BaseMessage } from '@langchain/core/messages';
import * as langChain from 'langchain';
import type { AgentRun } from 'nestjs-mnemosyne/agent';
import { memoryMiddleware, withMemory } from 'nestjs-mnemosyne/langchain';
import { schemaOf } from './agent.js';
import type { Say } from './agent.js';
import { LangChainModel } from './mocks.js';
import { MOST_STEPS, SYSTEM } from './stage.js';
import type { Stage } from './stage.js';

/** Opens conversations with `createAgent`. Their turns have Mnemosyne's memory if they get runs. */
export function langChainChats(stage: Stage, middleware: langChain.AgentMiddleware[] = []) {
  const tools = Object.entries(stage.file.tools).map(([tool, names]) =>
    langChain.tool((input, { toolCall }) => stage.execute(toolCall!.id!, { tool, input }), {
      name: tool,
      schema: schemaOf(names),
    }),
  );
  const model = new LangChainModel({ script: stage.respond });
  const agentWith = (middleware: langChain.AgentMiddleware[]) =>
    langChain.createAgent({ model, tools, systemPrompt: SYSTEM, middleware });
  const [plain, advised] = [agentWith(middleware), agentWith([memoryMiddleware()])];
  return (newRun?: () => AgentRun): Say => {
    let messages: BaseMessage[] = [];
    return async (content) => {
      const agent = newRun ? withMemory(newRun()).agent(advised) : plain;
      const input = { messages: [...messages, new HumanMessage(content)] };
      ({ messages } = await agent.invoke(input, { recursionLimit: 2 * MOST_STEPS }));
      return messages.at(-1)!.text;
    };
  };
}
