import { isDeepStrictEqual } from 'node:util';
import { isJsonObject } from '../../model/json.js';
import { errorHash } from '../../model/lesson.js';
import type { NextStep, ToolError } from '../../model/lesson.js';
import { LIMITS } from '../../model/limits.js';
import { maskError } from '../../privacy/mask-error.js';
import { errorTextOf } from '../../transcript/error-value.js';
import type { DeclaredTools, StepOptions, ToolCall, Turn } from '../../transcript/transcript.js';
import { isStep, markFailures } from './outline.js';
import type { Outline } from './outline.js';

/**
 * The errors of a turn, masked, each with what worked next, or `undefined` if there are none.
 * Those in the history come as hashes, which count for nobody: they may be another person's.
 */
export function findToolErrors(
  history: Turn[],
  own: ToolCall[][],
  tools: DeclaredTools,
  options: StepOptions,
): ToolError[] | undefined {
  const earlier = history.flatMap((turn) => turn.steps ?? []);
  const steps = markFailures([...earlier, ...own], options).map((calls) =>
    calls.filter((call) => isStep(call, tools, options)),
  );
  const failures = steps
    .flatMap((calls, index) =>
      calls.filter(({ failed }) => failed).map((call) => ({ call, index })),
    )
    .slice(-LIMITS.toolErrors);
  if (failures.length === 0) return undefined;

  const names = new Set(Object.entries(tools).flat(2));
  const errors = failures.flatMap(({ call, index }): ToolError[] => {
    const unmasked = errorTextOf(call.output);
    const text = unmasked && maskError(unmasked, call.input, names);
    if (!text) return [];
    const error = { tool: call.tool, text, next: nextStep(call, steps.slice(index + 1), tools) };
    return [index < earlier.length ? withoutText(error) : error];
  });
  return errors.length > 0 ? lastOfEach(errors) : undefined;
}

/** The form in which a saved run keeps an error. */
export function withoutText({ tool, text, hash, next }: ToolError): ToolError {
  return { tool, hash: hash ?? errorHash(tool, text!), next };
}

/** The errors of a saved run. What worked after one may lie in a later turn. */
export function errorsOf(turns: { errors?: ToolError[]; outline?: Outline }[]): ToolError[] {
  const errors = turns.flatMap(({ errors = [] }, index) => {
    const later = turns.slice(index + 1).flatMap(({ outline = [] }) => outline);
    return errors.map((error) => {
      const worked = firstSuccess(error.tool, later);
      return { ...error, next: error.next ?? (worked && { tool: worked.tool }) };
    });
  });
  return lastOfEach(errors).slice(-LIMITS.toolErrors);
}

/** Where an error came again, what followed it the first time did not help. */
function lastOfEach(errors: ToolError[]): ToolError[] {
  return [...new Map(errors.map((error) => [withoutText(error).hash, error])).values()];
}

function nextStep(
  failed: ToolCall,
  later: ToolCall[][],
  tools: DeclaredTools,
): NextStep | undefined {
  const worked = firstSuccess(failed.tool, later);
  if (worked?.tool !== failed.tool) return worked && { tool: worked.tool };
  const valueIn = ({ input }: ToolCall, name: string) =>
    (isJsonObject(input) ? input[name] : undefined) ?? null;
  const changedArguments = tools[failed.tool]!.filter(
    (name) => !isDeepStrictEqual(valueIn(failed, name), valueIn(worked, name)),
  );
  return {
    tool: failed.tool,
    changedArguments: changedArguments.slice(0, LIMITS.changedArguments),
  };
}

/** Among parallel calls, one of the tool that failed goes first. */
function firstSuccess<Call extends ToolCall>(tool: string, steps: Call[][]): Call | undefined {
  const worked = steps
    .map((calls) => calls.filter(({ failed }) => !failed))
    .find((calls) => calls.length > 0);
  return worked?.find((call) => call.tool === tool) ?? worked?.[0];
}
