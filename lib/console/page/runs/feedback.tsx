import { useState } from 'preact/hooks';
import type { Feedback } from '../../../model/execution.js';
import { LIMITS } from '../../../model/limits.js';
import type { Run } from '../../protocol.js';
import { call, readExact } from '../api.js';
import type { Wire } from '../api.js';
import { ifStale } from '../change.js';
import { Dialog } from '../dialog.js';
import { Failure } from '../failure.js';
import { TextField } from '../fields.js';
import { useMay } from '../shell.js';
import { Remarks, SCORES, Verdict } from './run-facts.js';

/** The form's fields as text. Only those that were touched are sent, so the rest stay exact. */
type Fields = Partial<Record<keyof Feedback, string>>;

function fieldsOf(feedback: Feedback): Fields {
  const fields: Fields = { worked: feedback.worked?.toString(), comment: feedback.comment };
  for (const [key] of SCORES) {
    if (feedback[key] !== undefined) fields[key] = `${Math.round(feedback[key] * 100)}`;
  }
  return fields;
}

function feedbackOf(fields: Fields): Feedback {
  const feedback: Feedback = { comment: fields.comment };
  if (fields.worked) feedback.worked = fields.worked === 'true';
  for (const [key] of SCORES) if (fields[key]) feedback[key] = Number(fields[key]) / 100;
  return feedback;
}

/** The dialog stands apart from its run's row, which may go when the page loads again. */
export function useFeedback() {
  const may = useMay();
  const [judged, setJudged] = useState<Wire<Run>>();
  return {
    dialog: judged && <FeedbackDialog run={judged} onClose={() => setJudged(undefined)} />,
    buttonFor: (run: Wire<Run>) =>
      run.verdict &&
      may('feedback') && (
        <button aria-describedby={`run-${run.id}`} onClick={() => setJudged(run)}>
          {run.feedback ? 'Edit feedback' : 'Give feedback'}
        </button>
      ),
  };
}

function FeedbackDialog({ run, onClose }: { run: Wire<Run>; onClose: () => void }) {
  const [seen, setSeen] = useState(run);
  const [edits, setEdits] = useState<Fields>({});
  const stored = fieldsOf(seen.feedback ?? {});
  const shown = { ...stored, ...edits };
  const edit = ({ currentTarget }: Event) => {
    const { name, value } = currentTarget as HTMLInputElement;
    setEdits((edits) => ({ ...edits, [name]: value }));
  };

  async function showTheirs(): Promise<void> {
    const latest = await call('run', { executionId: run.id });
    const isSaved = ([key, text]: [string, string]) =>
      fieldsOf(latest.feedback ?? {})[key as keyof Fields] === text;
    if (Object.entries(edits).every(isSaved)) return;

    const theirs = latest.feedback?.comment;
    if (theirs && theirs !== stored.comment && edits.comment?.includes(theirs) === false) {
      setEdits({ ...edits, comment: `${theirs}\n\n${edits.comment}`.trim() });
    }
    setSeen(latest);
    throw new Failure(
      'Someone else gave feedback first, so yours is not saved yet. The form now has both. Check it, and save again.',
    );
  }

  async function save() {
    const keys = Object.keys(edits) as (keyof Fields)[];
    if (seen === run && keys.every((key) => edits[key]?.trim() === (stored[key] ?? ''))) {
      throw new Failure('There is nothing new to save. Give a verdict, a score or a comment.');
    }
    const expected = readExact(seen.exactFeedback) as Feedback | null;
    await call('feedback', { executionId: run.id, expected, ...feedbackOf(edits) }).catch(
      ifStale(showTheirs),
    );
    return 'Feedback saved';
  }

  return (
    <Dialog title="Feedback on this run" action="Save" submit={save} onClose={onClose}>
      {seen !== run && (
        <section class="frame theirs" aria-labelledby="theirs-title">
          <h3 id="theirs-title">Saved by someone else</h3>
          <Verdict {...seen} />
          <Remarks {...seen.feedback} />
        </section>
      )}
      <fieldset>
        <legend>Did it work? Your verdict replaces the agent’s and the evaluator’s.</legend>
        {['true', 'false'].map((verdict) => (
          <label class="choice">
            <input
              type="radio"
              name="worked"
              value={verdict}
              checked={shown.worked === verdict}
              onClick={edit}
            />
            {verdict === 'true' ? 'It worked' : 'It failed'}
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
              value={shown[key] ?? ''}
              required={stored[key] !== undefined}
              onInput={edit}
            />
          </label>
        ))}
      </fieldset>
      <TextField
        label="Comment"
        rows={3}
        limit={LIMITS.textCharacters}
        value={shown.comment ?? ''}
        onInput={(comment) => setEdits((edits) => ({ ...edits, comment }))}
        optional
      />
    </Dialog>
  );
}
