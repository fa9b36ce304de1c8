import type { BaseMessage } from '@langchain/core/messages';
import type { AgentMiddleware } from 'langchain';

export const MEMORY_MIDDLEWARE = 'MnemosyneMiddleware';

export type Hook = (
  state: { messages: BaseMessage[] },
  runtime: unknown,
) => object | undefined | Promise<object | undefined>;

export const isApprovals = ({ name }: AgentMiddleware) => name === 'HumanInTheLoopMiddleware';
export const isCallLimit = ({ name }: AgentMiddleware) =>
  /^(?:Model|Tool)CallLimitMiddleware/.test(name);

export function afterModelOf({ afterModel }: AgentMiddleware): Hook | undefined {
  return (typeof afterModel === 'object' ? afterModel.hook : afterModel) as Hook | undefined;
}

/** A copy of the middleware whose `afterModel` passes through `around`. */
export function withAfterModel(
  middleware: AgentMiddleware,
  around: (hook: Hook, ...args: Parameters<Hook>) => ReturnType<Hook>,
): AgentMiddleware {
  const original = afterModelOf(middleware);
  if (!original) return middleware;
  const hook: Hook = (state, runtime) => around(original, state, runtime);
  return { ...middleware, afterModel: { ...middleware.afterModel, hook } } as AgentMiddleware;
}

/** A copy that keeps its class. */
export function changed<T extends object>(original: T, changes: Partial<T>): T {
  return Object.assign(Object.create(Object.getPrototypeOf(original) as T) as T, original, changes);
}
