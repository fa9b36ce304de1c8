import { useState } from 'preact/hooks';
import type { ListedRule } from '../../../store/rules.types.js';
import { call } from '../api.js';
import type { Wire } from '../api.js';
import { decideOnItem } from '../change.js';
import { Dialog } from '../dialog.js';
import { ArgumentField, KnownTools, ToolField } from '../tools.js';

const HOLDS =
  'From now on, a call that breaks this check is not run, however often the model tries. The model is told what is missing.';

export function WriteCheckDialog({ onClose }: { onClose: () => void }) {
  const [tool, setTool] = useState('');
  const [needs, setNeeds] = useState('');
  const [argument, setArgument] = useState('');
  const check = { tool: tool.trim(), needs: needs.trim(), argument: argument.trim() || undefined };
  const needsItself = check.tool !== '' && check.tool === check.needs;

  return (
    <Dialog
      title="Write a check"
      action="Add"
      submit={() => call('addCheck', check).then(() => 'Check added')}
      onClose={onClose}
    >
      <KnownTools>
        <ToolField label="Hold a call of this tool" value={tool} onInput={setTool} />
        <ToolField
          label="Until a call of this tool has succeeded"
          value={needs}
          onInput={setNeeds}
          problem={needsItself ? 'A tool cannot wait for itself.' : undefined}
        />
        <ArgumentField
          tool={check.tool}
          label="With the same value for this argument, if that matters"
          value={argument}
          onInput={setArgument}
          optional
        />
      </KnownTools>
      <p class="muted">{HOLDS}</p>
    </Dialog>
  );
}

const RETIRES = 'It will no longer act, and no run will bring it back. You can approve it again.';

const REVIEWS = {
  Approve: {
    operation: 'approveRule',
    status: 'active',
    done: 'Rule approved',
    check: HOLDS,
    prefetch:
      'It will stay whatever later runs show. Memory makes the look-up only if the app lets it call this tool.',
  },
  Retire: {
    operation: 'retireRule',
    status: 'retired',
    done: 'Rule retired',
    check: RETIRES,
    prefetch: RETIRES,
  },
} as const;

export interface RuleReview {
  rule: Wire<ListedRule>;
  action: keyof typeof REVIEWS;
}

export function ReviewRuleDialog({ rule, action, onClose }: RuleReview & { onClose: () => void }) {
  const { operation, status, done, ...effects } = REVIEWS[action];
  const submit = () =>
    decideOnItem(
      (status) => call(operation, { ruleId: rule.id, expected: { status } }),
      rule.status,
      status,
    ).then(() => done);
  return (
    <Dialog
      title={`${action} this rule`}
      danger={action === 'Retire'}
      {...{ action, submit, onClose }}
    >
      <p dir="auto">{rule.description}</p>
      <p class="muted">{effects[rule.kind]}</p>
    </Dialog>
  );
}
