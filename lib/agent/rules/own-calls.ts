import type { ToolCall } from '../../transcript/transcript.js';
import { withDeadline } from '../with-deadline.js';

// What an adapter must mind when it adds calls that the model did not make.

const PREFETCH_TIMEOUT_MS = 10_000;

/** In thinking mode these refuse a tool call that comes without their own `reasoning_content`. */
const NEEDS_OWN_REASONING = /deepseek|kimi|moonshot/i;

/** With these settings the provider keeps the history, and the request has only a part of it. */
const STORED_HISTORY = /^(?:conversation|previous_?(?:response|interaction)_?id)$/i;

const THINKING = /^(?:thinking|reasoning|reasoningConfig)$/;
const WITHOUT_BUDGET = ['adaptive', 'between_tools', 'disabled', 'none', 'provider-default'];

export interface ModelCall {
  /** The model's id, with or without its provider's. */
  model: string;
  /** Each object that may hold the call's settings, such as a provider's options. */
  settings: unknown[];
  /** The turn's steps so far. */
  steps: ToolCall[][];
}

/** Whether the provider takes calls that its model did not make here, and goes on reasoning. */
export function acceptsPrefetch({ model, settings, steps }: ModelCall): boolean {
  const entries = settings.flatMap(entriesOf).filter(([, value]) => value);
  if (NEEDS_OWN_REASONING.test(model) || entries.some(([key]) => STORED_HISTORY.test(key))) {
    return false;
  }
  // Claude turns thinking with a budget off for a turn that does not begin with a thinking block.
  const hasBudget = ([key, value]: [string, unknown]) =>
    THINKING.test(key) && !WITHOUT_BUDGET.includes(typeOf(value));
  return steps.length > 0 || !/claude|anthropic|^arn:/i.test(model) || !entries.some(hasBudget);
}

/** From version 3, Gemini refuses a call with no thought signature. This is Google's stand-in. */
export function thoughtSignatureFor(model: string): string | undefined {
  return /gemini-(?![12]\b)/i.test(model) ? 'skip_thought_signature_validator' : undefined;
}

/** Runs a prefetched call. The model did not ask for it, so it must not hold the turn up for long. */
export function withinPrefetchLimit<T>(
  signal: AbortSignal | undefined,
  call: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  // A round's calls share the framework's signal, and Node warns of a leak at its eleventh listener.
  const own = signal && AbortSignal.any([signal]);
  return withDeadline({ signal: own, timeoutMs: PREFETCH_TIMEOUT_MS }, 'result', call);
}

/** Bedrock's packages nest a model's own settings. */
function entriesOf(settings: unknown): [string, unknown][] {
  const own = Object(settings) as Record<string, unknown>;
  return Object.entries({ ...own, ...(own.additionalModelRequestFields as object) });
}

function typeOf(setting: unknown): string {
  return typeof setting === 'string' ? setting : ((setting as { type?: string }).type ?? '');
}
