import type { Execution, Feedback } from '../../../model/execution.js';
import { LIMITS } from '../../../model/limits.js';
import { call } from './api.js';
import type { Wire } from './api.js';
import { Dialog } from './dialog.js';
import { useShell } from './hooks.js';

export const SCORES = [
  ['correctness', 'Correct'],
  ['utility', 'Useful'],
  ['reusability', 'Reusable'],
] as const;

/** Only the fields that were edited, so that the others keep their exact stored values. */
function editsIn(form: FormData, shown: Record<keyof Feedback, string>): Feedback {
  const edited = (key: keyof Feedback) => {
    const value = (form.get(key) ?? '') as string;
    return value === shown[key] ? undefined : value;
  };
  const worked = edited('worked');
  const edits: Feedback = { comment: edited('comment') };
  if (worked) edits.worked = worked === 'true';
  for (const [key] of SCORES) if (edited(key)) edits[key] = Number(edited(key)) / 100;
  return edits;
}

export function FeedbackDialog({ run, onClose }: { run: Wire<Execution>; onClose: () => void }) {
  const { changed } = useShell();
  const { worked, correctness, utility, reusability, comment = '' } = run.feedback ?? {};
  const percentage = (score?: number) => (score === undefined ? '' : `${Math.round(score * 100)}`);
  const shown = {
    worked: `${worked ?? ''}`,
    correctness: percentage(correctness),
    utility: percentage(utility),
    reusability: percentage(reusability),
    comment,
  };

  async function save(form: FormData) {
    await call('feedback', { executionId: run.id, ...editsIn(form, shown) });
    changed('Feedback saved');
  }

  return (
    <Dialog title="Feedback on this run" action="Save" submit={save} onClose={onClose}>
      <fieldset>
        <legend>Did it work? Your verdict replaces the agent’s and the evaluator’s.</legend>
        {[true, false].map((verdict) => (
          <label class="choice">
            <input
              type="radio"
              name="worked"
              value={`${verdict}`}
              defaultChecked={worked === verdict}
            />
            {verdict ? 'It worked' : 'It failed'}
          </label>
        ))}
      </fieldset>
      <fieldset>
        <legend>Scores from 0 to 100, if you wish</legend>
        {SCORES.map(([key, label]) => (
          <label>
            {label}
            {/* A score can be changed, but not taken back. */}
            <input
              type="number"
              name={key}
              min={0}
              max={100}
              defaultValue={shown[key]}
              required={shown[key] !== ''}
            />
          </label>
        ))}
      </fieldset>
      <label>
        Comment
        <textarea
          name="comment"
          rows={3}
          maxLength={LIMITS.textCharacters}
          defaultValue={comment}
        />
      </label>
    </Dialog>
  );
}
