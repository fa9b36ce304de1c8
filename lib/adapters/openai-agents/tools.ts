import { getHandoff, ToolGuardrailFunctionOutputFactory } from '@openai/agents';
import type { Agent, FunctionTool, Tool } from '@openai/agents';
import { declaredArguments } from '../../agent/index.js';
import type { DeclaredTools } from '../../agent/index.js';

export const isFunctionTool = (tool: Tool): tool is FunctionTool => tool.type === 'function';

/** The tools of a run, over all of its agents. */
export class KnownTools {
  readonly schemas: Record<string, object> = {};
  /** They are steps too, but cannot be held. */
  readonly handoffs = new Set<string>();

  get declared(): DeclaredTools {
    const entries = Object.entries(this.schemas);
    return Object.fromEntries(entries.map(([name, schema]) => [name, declaredArguments(schema)]));
  }

  add(tools: Tool[]): void {
    for (const { name, parameters } of tools.filter(isFunctionTool))
      this.schemas[name] = parameters;
  }

  /** A procedure may lead through handoffs to the tools of other agents. */
  addHandoffs(first: Agent): void {
    const agents = new Set([first]);
    for (const { handoffs } of agents) {
      for (const each of handoffs) {
        const { toolName, inputJsonSchema, agent } = getHandoff(each);
        this.handoffs.add(toolName);
        this.schemas[toolName] = inputJsonSchema;
        this.add(agent.tools);
        agents.add(agent as Agent);
      }
    }
  }
}

/** Makes one call of a tool give `text` without running or asking for approval. It alters `tool`. */
export function hold(tool: FunctionTool, heldId: string, text: string): void {
  const { needsApproval, inputGuardrails = [] } = tool;
  const { allow, rejectContent } = ToolGuardrailFunctionOutputFactory;
  tool.needsApproval = async (context, input, callId) =>
    callId !== heldId && needsApproval(context, input, callId);
  tool.inputGuardrails = [
    {
      type: 'tool_input',
      name: 'mnemosyne',
      run: ({ toolCall }) =>
        Promise.resolve(toolCall.callId === heldId ? rejectContent(text) : allow()),
    },
    ...inputGuardrails,
  ];
  // With a schema the SDK would throw, since the text does not fit it.
  tool.outputSchema = undefined;
}
