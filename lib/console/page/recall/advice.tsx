import type { Recalled } from '../../protocol.js';
import type { Wire } from '../api.js';
import { count, percent } from '../format.js';
import { Name } from '../widgets.js';

/** What memory would tell a model before its next call. */
export function Advice({ procedures, next, lessons, text }: Wire<Recalled>['advice']) {
  return (
    <section class="advice" aria-labelledby="advice-title">
      <h3 id="advice-title">Advice for the next call</h3>
      {text === undefined ? (
        <p class="muted">Memory would say nothing.</p>
      ) : (
        <>
          <ul class="frame rows">
            {procedures.map((procedure) => (
              <li>
                <p>
                  <Name {...procedure} />
                  <span class="muted">Version {procedure.version}</span>
                </p>
                <span class="badge">Procedure</span>
              </li>
            ))}
            {next.map(({ tool, stepName, confidence, runs }, index) => (
              <li>
                <p>
                  <bdi class="name">{stepName ?? tool}</bdi>
                  <span class="muted">
                    {percent(confidence)} sure, from {count(runs, 'run')}
                  </span>
                </p>
                <span class="badge">{index === 0 ? 'Next step' : 'Other way'}</span>
              </li>
            ))}
            {lessons.map((lesson) => (
              <li>
                <p class="quoted" dir="auto">
                  {lesson.text}
                </p>
                <span class="badge">Lesson</span>
              </li>
            ))}
          </ul>
          <figure>
            <figcaption class="muted">
              The text that the model would get, if its tools declare the arguments that recent runs
              passed
            </figcaption>
            <pre class="frame">{text}</pre>
          </figure>
        </>
      )}
    </section>
  );
}
