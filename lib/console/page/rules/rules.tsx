import { useState } from 'preact/hooks';
import type { Rule } from '../../../model/rule.js';
import type { ListedRule } from '../../../store/rules.types.js';
import type { Wire } from '../api.js';
import { count } from '../format.js';
import { usePages } from '../loading.js';
import { choiceOf, VIEWS } from '../route.js';
import { useMay, useShell, useTitle } from '../shell.js';
import { Await, Empty, More, Select, Status, STATUSES, Time } from '../widgets.js';
import { ReviewRuleDialog, WriteCheckDialog } from './rule-dialogs.js';
import type { RuleReview } from './rule-dialogs.js';

const { pending_review, active, retired } = STATUSES;
const RULE_STATUSES = { pending_review, active, retired };

const KINDS: Record<Rule['kind'], string> = { check: 'Check', prefetch: 'Look-up' };

export function Rules() {
  const { params } = useShell().route;
  const may = useMay();
  const rules = usePages('rules', {
    status: choiceOf(RULE_STATUSES, params.status),
    kind: choiceOf(KINDS, params.kind),
  });
  const [writing, setWriting] = useState(false);
  const [review, setReview] = useState<RuleReview>();
  useTitle(VIEWS.rules);

  return (
    <article class="page" aria-labelledby="heading">
      <header>
        <div>
          <h2 id="heading">Rules</h2>
          <p class="muted">
            A check holds a call that skips a step. A look-up is a call that memory makes for the
            model, to save time. Look-ups, and checks that nobody has approved, act only if the app
            has switched them on.
          </p>
        </div>
        {may('writeChecks') && <button onClick={() => setWriting(true)}>Write a check…</button>}
      </header>
      <div class="filters">
        <Select label="Status" param="status" choices={{ '': 'Any status', ...RULE_STATUSES }} />
        <Select label="Kind" param="kind" choices={{ '': 'Any kind', ...KINDS }} />
      </div>
      <Await loaded={rules}>
        {(pages) => (
          <div class="frame">
            <ul class="rows lessons">
              {pages.items.map((rule) => (
                <Row key={rule.id} rule={rule} onReview={setReview} />
              ))}
            </ul>
            <More pages={pages} noun="rules" />
            {pages.items.length === 0 && (
              <Empty title="No rules here">
                They come from what many people’s runs have in common, and from you.
              </Empty>
            )}
          </div>
        )}
      </Await>
      {writing && <WriteCheckDialog onClose={() => setWriting(false)} />}
      {review && <ReviewRuleDialog {...review} onClose={() => setReview(undefined)} />}
    </article>
  );
}

function originOf({ origin, approved }: Wire<ListedRule>) {
  if (origin === 'person') return 'Written by a person';
  return approved ? 'Learned, and approved by a person' : 'Learned from runs';
}

function Row(props: { rule: Wire<ListedRule>; onReview: (review: RuleReview) => void }) {
  const { rule, onReview } = props;
  const { id, status, evidence } = rule;
  const mayReview = useMay()('reviewRules');
  return (
    <li tabIndex={-1}>
      <div id={`rule-${id}`}>
        <p dir="auto">{rule.description}</p>
        <p class="facts">
          <Status status={status} />
          <span>{KINDS[rule.kind]}</span>
          <span>{originOf(rule)}</span>
          {evidence && <span>{count(evidence.subjects, 'subject')}</span>}
          <Time value={rule.createdAt} />
        </p>
      </div>
      <div class="buttons" role="group" aria-labelledby={`rule-${id}`}>
        {mayReview && !rule.approved && (
          <button
            class={status === 'pending_review' ? 'primary' : undefined}
            onClick={() => onReview({ rule, action: 'Approve' })}
          >
            Approve…
          </button>
        )}
        {mayReview && status !== 'retired' && (
          <button class="danger" onClick={() => onReview({ rule, action: 'Retire' })}>
            Retire…
          </button>
        )}
      </div>
    </li>
  );
}
