import type { Json } from '../../model/json.js';
import type { CallOptions } from '../../store/call-options.js';
import type { OpenState, SavedTurn } from '../../store/run.store.js';
import type { ExecutionRef } from '../../store/store.types.js';
import type { Context } from '../context.js';
import { inputs } from '../executions/inputs.js';
import { getExecution } from '../executions/read.js';

// A migration cannot split what the host's codec has encoded. So a run that an earlier release left
// open is split into turns as it is read, and its next save stores them.

/** The one row of `turns` that holds all that release 0.2.0 kept of a run. */
export const WHOLE_STATE_ID = 'state of 0.2.0';

export function fromWholeState(stored: Json): OpenState {
  const state = stored as unknown as OpenState<SavedTurn & { messages?: string[] }>;
  const [first] = state.turns;
  // A run over MCP had an ending from its start, only so that it would expire.
  const isOfMcp = first?.id === 'opening' && !first.messages;
  return isOfMcp ? { ...state, ending: undefined } : state;
}

/** Release 0.1.0 kept a task as a host would, and logged an input as each turn began and ended. */
export async function fromInputLog(
  context: Context,
  { scope, executionId }: ExecutionRef,
  options: CallOptions,
): Promise<OpenState> {
  const ref = { scope, executionId };
  const { question } = await getExecution(context, ref, options);
  const opening = { id: 'opening', messages: question ? [question] : [] };
  const turns = new Map<string, SavedTurn>();
  for (const { input } of await inputs(context, ref, options)) {
    const { turn, ...steps } = input as { turn: string };
    turns.set(turn, { id: turn, ...steps });
  }
  return { turns: [opening, ...turns.values()] };
}
