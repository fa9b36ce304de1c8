import { useState } from 'preact/hooks';
import type { Rule } from '../../../model/rule.js';
import type { ListedRule } from '../../../store/rules.types.js';
import type { Wire } from '../api.js';
import { count } from '../format.js';
import { InheritedBadge, InheritedRows, useInherited } from '../inherited.js';
import { usePages } from '../loading.js';
import { choiceOf, VIEWS } from '../route.js';
import { useMay, useShell, useTitle } from '../shell.js';
import { Await, Empty, More, Select, Status, STATUSES } from '../widgets.js';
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
  const inherited = useInherited().rules;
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
            model, to save time. A check that nobody has approved holds only if the app has switched
            checks on.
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
                <Row
                  key={rule.id}
                  rule={rule}
                  isInherited={inherited.some(({ id }) => id === rule.id)}
                  onReview={setReview}
                />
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
      <InheritedRows
        rows={inherited.map(({ description, approved }) => (
          <>
            <p dir="auto">{description}</p>
            <p class="facts">
              {approved ? 'Written or approved by a person' : 'Learned from runs'}
            </p>
          </>
        ))}
      />
      {writing && <WriteCheckDialog onClose={() => setWriting(false)} />}
      {review && <ReviewRuleDialog {...review} onClose={() => setReview(undefined)} />}
    </article>
  );
}

function originOf({ origin, approved }: Wire<ListedRule>) {
  if (origin === 'person') return 'Written by a person';
  return approved ? 'Learned, and approved by a person' : 'Learned from runs';
}

interface RowProps {
  rule: Wire<ListedRule>;
  /** The scope has learned a rule that its parent has decided on. */
  isInherited: boolean;
  onReview: (review: RuleReview) => void;
}

function Row({ rule, isInherited, onReview }: RowProps) {
  const { id, status, evidence } = rule;
  const mayReview = useMay()('reviewRules') && !isInherited;
  return (
    <li tabIndex={-1}>
      <div id={`rule-${id}`}>
        <p dir="auto">{rule.description}</p>
        <p class="facts">
          {isInherited ? <InheritedBadge /> : <Status status={status} />}
          <span>{KINDS[rule.kind]}</span>
          <span>{originOf(rule)}</span>
          {evidence && <span>{count(evidence.subjects, 'subject')}</span>}
          {rule.kind === 'prefetch' && (
            <span>
              Made only if the app lists <bdi>{rule.tool}</bdi> as safe to call
            </span>
          )}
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
