import { ruleId, specOf } from '../../model/rule.js';
import { addCheckInput, ruleDecision } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { raise, raiseStale, Routine, sql } from '../connection/routine.js';
import { calling, operation } from '../operation.js';

const DECIDED_PER_TOOL = 20;

/** Records a person's decision. The caller has locked the scope's rules. */
const decideOnRule = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.decide_on_rule(_scope text, _id uuid, _status text)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    decided jsonb;
    approved jsonb[];
  BEGIN
    UPDATE mnemosyne.rules SET status = _status, decided_at = statement_timestamp()
    WHERE (scope, id) = (_scope, _id) AND (status <> _status OR decided_at IS NULL)
    RETURNING spec INTO decided;
    IF NOT FOUND OR _status <> 'active' THEN
      RETURN;
    END IF;

    approved := ARRAY(
      SELECT spec FROM mnemosyne.rules
      WHERE scope = _scope AND status = 'active' AND decided_at IS NOT NULL);
    IF (SELECT count(*) > ${DECIDED_PER_TOOL} FROM unnest(approved) spec
        WHERE spec -> 'tool' = decided -> 'tool') THEN
      ${raise(
        'InvalidState',
        `its tool has ${DECIDED_PER_TOOL} rules that people wrote or approved: retire one first`,
      )};
    ELSIF EXISTS (
      WITH RECURSIVE needed (tool) AS (
        SELECT decided -> 'needs'
        UNION SELECT spec -> 'needs' FROM needed JOIN unnest(approved) spec ON spec -> 'tool' = tool
      )
      SELECT FROM needed WHERE tool = decided -> 'tool'
    ) THEN
      ${raise('InvalidState', 'needs: that tool needs this one first, so neither could ever run')};
    END IF;
  END $$;`;

const addCheckRoutine = new Routine({
  name: 'add_check',
  parameters: { scope: 'text', ruleId: 'uuid', spec: 'jsonb' },
  returns: result.nothing,
  access: 'write',
  body: sql`
    PERFORM mnemosyne.lock_rules(_scope);
    INSERT INTO mnemosyne.rules (scope, id, spec, origin, status, created_at)
    VALUES (_scope, _rule_id, _spec, 'person', 'active', statement_timestamp())
    ON CONFLICT (scope, id) DO UPDATE SET origin = 'person';
    PERFORM mnemosyne.decide_on_rule(_scope, _rule_id, 'active');
    RETURN NULL;`,
});

const reviewRoutine = new Routine({
  name: 'review_rule',
  parameters: { scope: 'text', ruleId: 'uuid', status: 'text', expected: 'jsonb' },
  returns: result.nothing,
  access: 'write',
  declare: sql`was text;`,
  body: sql`
    PERFORM mnemosyne.lock_rules(_scope);
    SELECT status INTO was FROM mnemosyne.rules WHERE (scope, id) = (_scope, _rule_id) FOR UPDATE;
    IF NOT FOUND THEN
      ${raise('NotFound', 'ruleId: no such rule in this scope')};
    ELSIF was <> _expected ->> 'status' THEN
      ${raiseStale('the rule')};
    END IF;
    PERFORM mnemosyne.decide_on_rule(_scope, _rule_id, _status);
    RETURN NULL;`,
});

export const routines = [decideOnRule, addCheckRoutine, reviewRoutine];

export const addCheck = operation(
  addCheckInput,
  async ({ database }, { scope, ...check }, options) => {
    const spec = specOf({ kind: 'check', ...check });
    const receipt = { ruleId: ruleId(spec) };
    await database.call(addCheckRoutine, { scope, spec, ...receipt }, options);
    return receipt;
  },
);

const reviewing = (status: 'active' | 'retired') =>
  operation(ruleDecision, calling(reviewRoutine, { status }));

export const approveRule = reviewing('active');
export const retireRule = reviewing('retired');
