import { useState } from 'preact/hooks';
import type { Lesson } from '../../../model/lesson.js';
import { LIMITS } from '../../../model/limits.js';
import { call, conceal } from '../api.js';
import type { Wire } from '../api.js';
import { decideOnItem, ifStale } from '../change.js';
import { Dialog } from '../dialog.js';
import { Failure } from '../failure.js';
import { TextField } from '../fields.js';
import { KnownTools, ToolField } from '../tools.js';

export function LessonText({ text }: Pick<Lesson, 'text'>) {
  return text === null ? (
    <p class="muted">This lesson cannot be decoded.</p>
  ) : (
    <p class="quoted" dir="auto">
      {text}
    </p>
  );
}

/** A `draft` with an id is a lesson that the person's own then replaces. */
export function WriteLessonDialog(props: { draft: Partial<Wire<Lesson>>; onClose: () => void }) {
  const { id, reasonletId } = props.draft;
  const [status, setStatus] = useState(props.draft.status);
  const [text, setText] = useState(props.draft.text ?? '');
  const [tool, setTool] = useState(props.draft.tool ?? '');

  function tellOfTheirs(): never {
    setStatus(undefined);
    throw new Failure(
      'This lesson has been approved, retired or rewritten meanwhile, so yours is not added yet. To add it all the same, and retire the old one, choose Add again.',
    );
  }

  async function add() {
    const lesson = conceal({ text: text.trim(), tool: tool.trim() || undefined, reasonletId });
    await (
      id
        ? call('rewriteLesson', { ...lesson, replaces: { lessonId: id, status } })
        : call('addLesson', lesson)
    ).catch(ifStale(tellOfTheirs));
    return 'Lesson added';
  }

  return (
    <Dialog
      title={id ? 'Replace this lesson with your own' : 'Write a lesson'}
      action="Add"
      submit={add}
      onClose={props.onClose}
    >
      <TextField
        label="Lesson"
        rows={4}
        limit={LIMITS.lessonCharacters}
        value={text}
        onInput={setText}
      />
      <KnownTools>
        <ToolField label="Tool that it is about, if any" value={tool} onInput={setTool} optional />
      </KnownTools>
      <p class="muted">
        Agents that have the tool are told at once. Without a tool, it is shown{' '}
        {reasonletId ? 'with its procedure' : 'for every request'}. No erasure of a person takes it,
        so leave out anything personal.
      </p>
    </Dialog>
  );
}

const REVIEWS = {
  Approve: {
    operation: 'approveLesson',
    status: 'active',
    done: 'Lesson approved',
    effect:
      'Agents will be told this in anyone’s conversation, so check that it holds nothing personal.',
  },
  Retire: {
    operation: 'retireLesson',
    status: 'retired',
    done: 'Lesson retired',
    effect: 'Agents will not be told this, and their runs will not bring it back.',
  },
} as const;

export interface LessonReview {
  lesson: Wire<Lesson>;
  action: keyof typeof REVIEWS;
}

/** Approving asks too, since the next lesson's button may move under a second tap. */
export function ReviewLessonDialog({
  lesson,
  action,
  onClose,
}: LessonReview & { onClose: () => void }) {
  const { operation, status, done, effect } = REVIEWS[action];
  const submit = () =>
    decideOnItem(
      (status) => call(operation, { lessonId: lesson.id, expected: { status } }),
      lesson.status,
      status,
    ).then(() => done);
  return (
    <Dialog
      title={`${action} this lesson`}
      danger={action === 'Retire'}
      {...{ action, submit, onClose }}
    >
      <LessonText text={lesson.text} />
      <p class="muted">{effect}</p>
    </Dialog>
  );
}
