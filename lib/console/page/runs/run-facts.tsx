import type { Feedback } from '../../../model/execution.js';
import type { Run } from '../../protocol.js';
import type { Wire } from '../api.js';
import { duration, percent } from '../format.js';

const JUDGES = { human: 'a person', evaluator: 'the evaluator', agent: 'the agent' };

export const SCORES = [
  ['correctness', 'Correct'],
  ['utility', 'Useful'],
  ['reusability', 'Reusable'],
] as const;

export function Outcome({ success }: { success: boolean }) {
  return (
    <span class={`badge ${success ? 'worked' : 'failed'}`}>{success ? 'Worked' : 'Failed'}</span>
  );
}

export function Verdict({ verdict, outcome, status }: Wire<Run>) {
  if (!verdict)
    return <span class="badge">{status === 'active' ? 'In progress' : 'Cancelled'}</span>;
  return (
    <span>
      <Outcome {...verdict} /> says {JUDGES[verdict.by]}
      {verdict.success !== outcome?.success && ', against the agent’s word'}
    </span>
  );
}

/** Leaves out those that have no value. */
function Facts({ facts }: { facts: [string, string | false | undefined][] }) {
  return (
    <p class="facts">
      {facts.map(
        ([label, value]) =>
          value && (
            <span>
              {label} <bdi>{value}</bdi>
            </span>
          ),
      )}
    </p>
  );
}

export function Provenance({ provenance, outcome }: Wire<Run>) {
  return (
    <Facts
      facts={[
        ['Source', provenance.source],
        ['Run', provenance.runId],
        ['Subject', provenance.subjectId],
        ['Tags', provenance.tags?.join(', ')],
        ['Took', outcome?.durationMs !== undefined && duration(outcome.durationMs)],
      ]}
    />
  );
}

export function Remarks({ comment, ...scores }: Feedback) {
  return (
    <>
      <Facts
        facts={SCORES.map(([key, label]) => [
          label,
          scores[key] !== undefined && percent(scores[key]),
        ])}
      />
      {comment && (
        <blockquote class="quoted" dir="auto">
          {comment}
        </blockquote>
      )}
    </>
  );
}
