import { AsyncLocalStorage } from 'node:async_hooks';
import type { Agent, Model, RunContext, Tool } from '@openai/agents';

// The SDK has no hook around a model or before an approval, and a copy of an agent would not do:
// `lastAgent`, approvals and saved states go by an agent's identity. So three members of the agent
// itself are intercepted. They behave as before, except for the current agent of a run with memory.

export interface AgentHooks {
  readonly agent: Agent | undefined;
  /** Whether the tools that have just run must not end the loop. */
  readonly mustGoOn: boolean;
  wrapModel(model: Model): Model;
  wrapTools(tools: Tool[], context: RunContext): Tool[];
}

const current = new AsyncLocalStorage<AgentHooks>();
const intercepted = new WeakSet<Agent>();

export function withHooks<T>(hooks: AgentHooks, work: () => T): T {
  return current.run(hooks, work);
}

export function interceptMembers(agent: Agent): void {
  if (intercepted.has(agent)) return;
  intercepted.add(agent);
  // A model that is given by name comes from the runner's provider.
  intercept(agent, 'model', (model, hooks) =>
    typeof model === 'string' ? model : hooks.wrapModel(model),
  );
  intercept(agent, 'toolUseBehavior', (behavior, hooks) =>
    hooks.mustGoOn ? 'run_llm_again' : behavior,
  );
  intercept(
    agent,
    'getAllTools',
    (getAllTools, hooks) =>
      async (context, ...rest) =>
        hooks.wrapTools(await getAllTools.call(agent, context, ...rest), context),
  );
}

function intercept<Key extends keyof Agent>(
  agent: Agent,
  key: Key,
  replace: (value: Agent[Key], hooks: AgentHooks) => Agent[Key],
): void {
  let value = agent[key];
  Object.defineProperty(agent, key, {
    configurable: true,
    set: (assigned: Agent[Key]) => void (value = assigned),
    get() {
      const hooks = current.getStore();
      return hooks?.agent === agent ? replace(value, hooks) : value;
    },
  });
}
