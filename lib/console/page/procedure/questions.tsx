import type { KnownQuestion } from '../../../store/supervision.types.js';
import { usePages } from '../loading.js';
import { Await, Empty, More } from '../widgets.js';

/** Several versions may each have learned the same words. */
const distinct = (questions: KnownQuestion[]) => [
  ...new Map(questions.map((known) => [known.question, known])).values(),
];

export function Questions({ reasonletId }: { reasonletId: string }) {
  const questions = usePages('questions', { reasonletId, limit: 10 });
  return (
    <section aria-labelledby="questions-title">
      <h3 id="questions-title">Requests that lead here</h3>
      <Await loaded={questions}>
        {(pages) => (
          <div class="frame">
            <ul class="rows">
              {distinct(pages.items).map(({ question, defined }) => (
                <li tabIndex={-1}>
                  {question === null ? (
                    <p class="muted">This request cannot be decoded.</p>
                  ) : (
                    <p class="quoted" dir="auto">
                      {question}
                    </p>
                  )}
                  {defined && <span class="badge">Defined</span>}
                </li>
              ))}
            </ul>
            <More pages={pages} noun="requests" />
            {pages.items.length === 0 && <Empty title="No request is stored" />}
          </div>
        )}
      </Await>
    </section>
  );
}
