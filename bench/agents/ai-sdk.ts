import * as ai from 'ai';
import type { AgentRun } from 'nestjs-mnemosyne/agent';
import { withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { schemaOf } from './agent.js';
import type { Say } from './agent.js';
import { aiSdkModel } from './mocks.js';
import { MOST_STEPS, SYSTEM } from './stage.js';
import type { Stage } from './stage.js';

/** Opens conversations with `generateText`. Their turns have Mnemosyne's memory if they get runs. */
export function aiSdkChats(stage: Stage) {
  const tools = Object.entries(stage.file.tools).map(([tool, names]) => [
    tool,
    ai.tool({
      inputSchema: schemaOf(names),
      execute: (input, { toolCallId }) => stage.execute(toolCallId, { tool, input }),
    }),
  ]);
  const settings = {
    model: aiSdkModel(stage.respond),
    system: SYSTEM,
    tools: Object.fromEntries(tools) as ai.ToolSet,
    stopWhen: ai.stepCountIs(MOST_STEPS),
  };
  return (newRun?: () => AgentRun): Say => {
    const messages: ai.ModelMessage[] = [];
    return async (content) => {
      messages.push({ role: 'user', content });
      const { generateText } = newRun ? withMemory(newRun()) : ai;
      const { response, text } = await generateText({ ...settings, messages: [...messages] });
      messages.push(...response.messages);
      return text;
    };
  };
}
