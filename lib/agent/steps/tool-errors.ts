import { bucketOf, errorHash } from '../../model/lesson.js';
import type { RunPoint, ToolError } from '../../model/lesson.js';
import { LIMITS } from '../../model/limits.js';
import { isImpersonal } from '../../privacy/impersonal-error.js';
import { maskError } from '../../privacy/mask-error.js';
import { valuesIn } from '../../privacy/values.js';
import { errorTextOf } from '../../transcript/error-value.js';
import type { DeclaredTools, StepOptions, Turn } from '../../transcript/transcript.js';
import { findFix } from './error-fix.js';
import type { PlacedCall } from './error-fix.js';
import { isStep, markFailures, successfulCalls } from './outline.js';
import type { Outline } from './outline.js';

/**
 * The errors of a run's `own` turns, masked, each with what mended it, or `undefined` if there are
 * none. Those in the history come as hashes, which count for nobody: they may be another person's.
 */
export function findToolErrors(
  history: Turn[],
  own: Turn[],
  tools: DeclaredTools,
  options: StepOptions,
): ToolError[] | undefined {
  const turns = [...history, ...own];
  const calls: PlacedCall[] = turns
    .flatMap(({ steps = [] }, turn) => markFailures(steps, options).map((made) => ({ made, turn })))
    .flatMap(({ made, turn }, response) => made.map((call) => ({ ...call, turn, response })))
    .filter((call) => isStep(call, tools, options) && !call.refused);
  const failures = calls.filter(({ failed }) => failed).slice(-LIMITS.toolErrors);
  if (failures.length === 0) return undefined;

  const names = new Set(Object.entries(tools).flat(2));
  const errors = failures.flatMap((call): ToolError[] => {
    const unmasked = errorTextOf(call.output);
    const text = unmasked && maskError(unmasked, call.input, names);
    if (!text) return [];
    const error = {
      tool: call.tool,
      text,
      impersonal: isImpersonal(text, names),
      argumentsBucket: bucketOf(text, valuesIn(call.input).sort()),
      metAt: pointOf(call, calls),
      next: findFix(call, { turns, calls, tools, options }),
    };
    return [call.turn < history.length ? withoutText(error) : error];
  });
  return errors.length > 0 ? onePerError(errors) : undefined;
}

function pointOf({ turn, response }: PlacedCall, calls: PlacedCall[]): RunPoint | undefined {
  const earlier = calls.filter((call) => call.response < response);
  const after = earlier.findLast(({ failed }) => !failed)?.tool;
  return after === undefined ? undefined : { after, followsResult: earlier.at(-1)!.turn === turn };
}

/** The form in which a saved run keeps an error. */
export function withoutText({ tool, text, hash, next }: ToolError): ToolError {
  return { tool, hash: hash ?? errorHash(tool, text!), next };
}

/** The errors of a saved run. What mended one may lie in a later turn. */
export function errorsOf(turns: { errors?: ToolError[]; outline?: Outline }[]): ToolError[] {
  const errors = turns.flatMap(({ errors = [] }, index) => {
    const later = successfulCalls(turns.slice(index + 1).flatMap(({ outline = [] }) => outline));
    return errors.map((error) => ({ ...error, next: error.next ?? stepBefore(error.tool, later) }));
  });
  return onePerError(errors).slice(-LIMITS.toolErrors);
}

/** With no values to go by, the step after which the tool worked. */
function stepBefore(tool: string, worked: Outline) {
  const retry = worked.findIndex((calls) => calls.some((call) => call.tool === tool));
  const before = worked[retry - 1]?.[0];
  return before && { tool: before.tool };
}

/** Where an error came again, what followed it the first time did not help. */
function onePerError(errors: ToolError[]): ToolError[] {
  const byHash = new Map<string | undefined, ToolError>();
  for (const error of errors) {
    const { hash } = withoutText(error);
    byHash.set(hash, { ...error, metAt: (byHash.get(hash) ?? error).metAt });
  }
  return [...byHash.values()];
}
