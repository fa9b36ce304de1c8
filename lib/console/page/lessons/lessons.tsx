import { useState } from 'preact/hooks';
import type { Lesson, LessonOrigin, LessonStatus } from '../../../model/lesson.js';
import type { Wire } from '../api.js';
import { count } from '../format.js';
import { InheritedRows, useInherited } from '../inherited.js';
import { usePages } from '../loading.js';
import { choiceOf, linkTo, VIEWS } from '../route.js';
import { useMay, useShell, useTitle } from '../shell.js';
import { Await, Empty, More, Select, Status, STATUSES, Time, TrackRecord } from '../widgets.js';
import { LessonText, ReviewLessonDialog, WriteLessonDialog } from './lesson-dialogs.js';
import type { LessonReview } from './lesson-dialogs.js';

const LESSON_STATUSES: Record<LessonStatus, string> = {
  pending_review: STATUSES.pending_review,
  active: STATUSES.active,
  retired: STATUSES.retired,
};

const ORIGINS: Record<LessonOrigin, string> = {
  error: 'From a tool’s error',
  evaluator: 'From the evaluator',
  person: 'Written by a person',
};

export function Lessons() {
  const { params } = useShell().route;
  const may = useMay();
  const query = {
    status: choiceOf(LESSON_STATUSES, params.status),
    origin: choiceOf(ORIGINS, params.origin),
  };
  const lessons = usePages('lessons', query);
  const inherited = useInherited().lessons;
  const [draft, setDraft] = useState<Partial<Wire<Lesson>>>();
  const [review, setReview] = useState<LessonReview>();
  useTitle(VIEWS.lessons);

  return (
    <article class="page" aria-labelledby="heading">
      <header>
        <div>
          <h2 id="heading">Lessons</h2>
          <p class="muted">What agents are told about a tool or a procedure.</p>
        </div>
        {may('writeLessons') && <button onClick={() => setDraft({})}>Write a lesson…</button>}
      </header>
      <div class="filters">
        <Select label="Status" param="status" choices={{ '': 'Any status', ...LESSON_STATUSES }} />
        <Select label="Origin" param="origin" choices={{ '': 'Any origin', ...ORIGINS }} />
      </div>
      <Await loaded={lessons}>
        {(pages) => (
          <div class="frame">
            <ul class="rows lessons">
              {pages.items.map((lesson) => (
                <Row key={lesson.id} lesson={lesson} onRewrite={setDraft} onReview={setReview} />
              ))}
            </ul>
            <More pages={pages} noun="lessons" />
            {pages.items.length === 0 && (
              <Empty title="No lessons here">
                They come from errors that three people met, from the evaluator, and from you.
              </Empty>
            )}
          </div>
        )}
      </Await>
      <InheritedRows
        rows={inherited.map(({ text, tool, procedure }) => (
          <>
            <LessonText text={text} />
            <p class="facts">
              {tool && (
                <span>
                  Tool <bdi>{tool}</bdi>
                </span>
              )}
              {procedure && (
                <span>
                  Definition <bdi>{procedure}</bdi>
                </span>
              )}
            </p>
          </>
        ))}
      />
      {draft && <WriteLessonDialog draft={draft} onClose={() => setDraft(undefined)} />}
      {review && <ReviewLessonDialog {...review} onClose={() => setReview(undefined)} />}
    </article>
  );
}

interface RowProps {
  lesson: Wire<Lesson>;
  onRewrite: (lesson: Wire<Lesson>) => void;
  onReview: (review: LessonReview) => void;
}

function Row({ lesson, onRewrite, onReview }: RowProps) {
  const { id, origin, status, text, tool, reasonletId, subjects, shown } = lesson;
  const may = useMay();
  const judged = shown.successes + shown.failures;
  return (
    <li tabIndex={-1}>
      <div id={`lesson-${id}`}>
        <LessonText text={text} />
        <p class="facts">
          <Status status={status} />
          {lesson.faded && <span class="badge">Not shown: its error has stopped</span>}
          {origin === 'error' && status === 'pending_review' && (
            <span>Held: it may be about one person or case</span>
          )}
          {tool && (
            <span>
              Tool <bdi>{tool}</bdi>
            </span>
          )}
          {reasonletId && <a href={linkTo('procedures', reasonletId)}>Its procedure</a>}
          <span>{ORIGINS[origin]}</span>
          {subjects > 0 && <span>{count(subjects, 'subject')}</span>}
          <Time value={lesson.createdAt} />
          {judged > 0 && (
            <span>
              Worked when shown: <TrackRecord runs={judged} successes={shown.successes} />
            </span>
          )}
        </p>
      </div>
      <div class="buttons" role="group" aria-labelledby={`lesson-${id}`}>
        {status === 'pending_review' && text !== null && may('reviewLessons') && (
          <button class="primary" onClick={() => onReview({ lesson, action: 'Approve' })}>
            Approve…
          </button>
        )}
        {status !== 'retired' && may('writeLessons') && may('reviewLessons') && (
          <button onClick={() => onRewrite(lesson)}>Rewrite…</button>
        )}
        {status !== 'retired' && may('reviewLessons') && (
          <button class="danger" onClick={() => onReview({ lesson, action: 'Retire' })}>
            Retire…
          </button>
        )}
      </div>
    </li>
  );
}
