import { HOLD_NOTICE } from '../../transcript/held-calls.js';
import type { ToolCall } from '../../transcript/transcript.js';
import { describeCheck, requirementOf } from './describe.js';
import type { Check } from './describe.js';
import { Prerequisites, valueOf } from './prerequisites.js';

/**
 * The text to give the model in place of the call's result, or `undefined` if the call may run.
 * `earlier` are the calls of the conversation's earlier responses, with `failed` and `held` set.
 */
export function holdText(call: ToolCall, checks: Check[], earlier: ToolCall[]): string | undefined {
  const done = new Prerequisites();
  for (const made of earlier) done.add(made);
  const wasHeld = ({ argument }: Check) =>
    earlier.some(
      (made) =>
        made.held &&
        made.tool === call.tool &&
        (argument === undefined || valueOf(made, argument) === valueOf(call, argument)),
    );

  const broken = checks.filter(
    (check) =>
      check.tool === call.tool && !done.areMet(call, check) && (check.approved || !wasHeld(check)),
  );
  if (broken.length === 0) return undefined;
  const required = broken.filter(({ approved }) => approved);
  const reasons = broken.map((check) =>
    check.approved ? `The operator requires this: ${requirementOf(check)}` : describeCheck(check),
  );
  return [HOLD_NOTICE, ...reasons, whatToDo(call, required, required.some(wasHeld))].join(' ');
}

function whatToDo({ tool }: ToolCall, required: Check[], isRepeated: boolean): string {
  if (isRepeated) return `Do not call ${tool} again. Stop, and tell the user what is missing.`;
  const first = `Take what is missing first, and go on by its result.`;
  return required.length > 0
    ? first
    : `${first} If it does not apply here, make the same call again, and it will run.`;
}
