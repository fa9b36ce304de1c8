import { Logger } from '@nestjs/common';
import { toStorableText } from '../../model/fields.js';
import { isJsonObject } from '../../model/json.js';
import { redactToolText } from '../../privacy/redact.js';
import { seemsReadOnly } from '../../rules/prefetch/read-only.js';
import { isBareFalse, isErrorValue, isNamedRecord } from '../../transcript/error-value.js';
import { isHeld } from '../../transcript/held-calls.js';
import type { DeclaredTools, StepOptions, ToolCall } from '../../transcript/transcript.js';
import { describe } from '../agent.monitor.js';

const STEP_NAME_CHARACTERS = 100;

/** A call without its values. */
export type OutlinedCall = {
  tool: string;
  stepName?: string;
  arguments: string[];
  failed: boolean;
  negative?: true;
  prefetched?: true;
};

/** A run's calls with nobody's data in them, an entry for each model response. */
export type Outline = OutlinedCall[][];

const logger = new Logger('Mnemosyne');

/** Sets `negative`, and `failed` also on a call that was refused, was held or gave an error value. */
export function markFailures(steps: ToolCall[][], { toolFailed }: StepOptions): ToolCall[][] {
  const hasFailed = (call: ToolCall) =>
    call.failed ||
    call.refused ||
    Boolean(askHost('toolFailed', toolFailed, call) ?? gaveError(call));
  const mark = (call: ToolCall): ToolCall =>
    isHeld(call)
      ? { ...call, failed: true, held: true }
      : { ...call, failed: hasFailed(call), ...(isBareFalse(call.output) && { negative: true }) };
  return steps.map((calls) => calls.map(mark));
}

function gaveError({ tool, input, output }: ToolCall): boolean {
  return isErrorValue(output) && !(seemsReadOnly(tool) && isNamedRecord(output, input));
}

/**
 * Takes steps from `markFailures`, and keeps only names that the agent declares. The model writes
 * every other name, and may fill it with user data: the keys of a free-form map, for example.
 */
export function toOutline(
  steps: ToolCall[][],
  tools: DeclaredTools,
  options: StepOptions,
): Outline {
  const outline = (call: ToolCall): OutlinedCall => ({
    tool: call.tool,
    ...nameOf(call, options),
    arguments: tools[call.tool]!.filter((name) => isPassed(call.input, name)),
    failed: call.failed === true,
    ...(call.negative && { negative: true }),
    ...(call.prefetched && { prefetched: true }),
  });
  return steps
    .map((calls) => calls.filter((call) => isStep(call, tools, options)).map(outline))
    .filter((calls) => calls.length);
}

/** A call that a check held, or a prefetch that failed, is neither a step nor an error of the agent's. */
export function isStep(call: ToolCall, tools: DeclaredTools, options: StepOptions): boolean {
  return !call.held && !(call.prefetched && call.failed) && isDeclared(call, tools, options);
}

export function isDeclared(
  { tool }: ToolCall,
  tools: DeclaredTools,
  options: StepOptions,
): boolean {
  return Object.hasOwn(tools, tool) && !options.ignoreTools?.includes(tool);
}

export function successfulCalls(outline: Outline): Outline {
  return outline
    .map((calls) => calls.filter(({ failed }) => !failed))
    .filter((calls) => calls.length);
}

/** Providers with strict schemas send `null` for an optional argument that is left out. */
function isPassed(input: unknown, name: string): boolean {
  return isJsonObject(input) && Object.hasOwn(input, name) && input[name] != null;
}

function nameOf(call: ToolCall, { stepName }: StepOptions): { stepName: string } | undefined {
  const given = askHost('stepName', stepName, call);
  const name = typeof given === 'string' ? withoutValues(given) : '';
  return name && name !== call.tool ? { stepName: name } : undefined;
}

/**
 * A step's name is shown to everyone in the scope, and hosts build it from what the model wrote.
 * So a URL's query goes, and each part that looks like an id or an address becomes `*`.
 */
function withoutValues(name: string): string {
  const isValue = (part: string) => /@|%40|^\P{L}*\d\P{L}*$|\d.*\d/u.test(part);
  const masked = redactToolText(name.slice(0, 10 * STEP_NAME_CHARACTERS))
    .replace(/\?\S+/g, '')
    .replace(/[^\s/]+/g, (part) => (isValue(part) ? '*' : part));
  return toStorableText(masked.slice(0, STEP_NAME_CHARACTERS)).trim();
}

/** The model may pass input that the host's function does not expect. That must not lose the run. */
function askHost<T>(option: string, ask: ((call: ToolCall) => T) | undefined, call: ToolCall) {
  try {
    return ask?.(call);
  } catch (error) {
    logger.warn(`Going on without ${option} for one call: ${describe(error)}`);
    return undefined;
  }
}
