import type { Rule } from '../../model/rule.js';
import { inheritRules } from '../../playbook/inherit.js';
import { describeRule } from '../../rules/describe.js';
import type { CallOptions } from '../../store/call-options.js';
import { rulesQuery } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { operation } from '../operation.js';
import { REFUSALS, refusalsResult } from '../playbook/standings.js';
import { isPastCursor, PAGE_PARAMETERS, pageEntry, toPage } from '../shared/paging.js';
import { ruleJson, ruleResult } from './rows.js';
import { PASSED_SCOPE } from '../shared/in-scope.js';

export const rulesResult = result.list(ruleResult);

/** The {@link rulesResult} for a turn: every active check, and the look-ups of these tools. */
const rulesInForce = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.rules_in_force(_scope text, _prefetch text[]) RETURNS json
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN array_to_json(ARRAY(
      SELECT ${ruleJson('r')} FROM mnemosyne.rules r
      WHERE scope = _scope AND status = 'active'
        AND (spec ->> 'kind' = 'check' OR spec ->> 'tool' = ANY (_prefetch))));
  END $$;`;

const ownRules = result.row({ rules: rulesResult, refusals: refusalsResult });

const readRulesRoutine = new Routine({
  name: 'read_rules',
  parameters: { scope: 'text', prefetch: 'text[]', inheritsRules: 'boolean' },
  returns: ownRules,
  access: 'read',
  body: sql`RETURN ${ownRules.of({ rules: sql`mnemosyne.rules_in_force(${PASSED_SCOPE}, _prefetch)`, refusals: REFUSALS })};`,
});

/** For a turn that recalls nothing. Any other gets its rules with its candidates. */
export function readRules(
  { database, parents }: Context,
  query: { scope: string; prefetch?: string[] },
  options: CallOptions,
): Promise<Rule[]> {
  return parents.using(query.scope, options, async (parent) => {
    const args = { ...query, inheritsRules: parent.rules.length > 0 };
    return inheritRules(
      await database.call(readRulesRoutine, args, options),
      parent,
      query.prefetch,
    );
  });
}

const listed = result.row({ rule: ruleResult, createdAt: result.time });
const entry = pageEntry(listed);

const listRoutine = new Routine({
  name: 'list_rules',
  parameters: { scope: 'text', kind: 'text', status: 'text', tool: 'text', ...PAGE_PARAMETERS },
  returns: result.list(entry),
  access: 'read',
  body: sql`
    RETURN array_to_json(ARRAY(
      SELECT ${entry.of({
        cursor: 'mnemosyne.cursor_at(r.created_at, r.id)',
        item: listed.of({ rule: ruleJson('r'), createdAt: 'r.created_at' }),
      })}
      FROM mnemosyne.rules r
      WHERE scope = _scope AND (_status IS NULL OR status = _status)
        AND (_kind IS NULL OR spec ->> 'kind' = _kind) AND (_tool IS NULL OR spec ->> 'tool' = _tool)
        AND ${isPastCursor('_cursor', 'r.created_at', 'r.id', 'DESC')}
      ORDER BY r.created_at DESC, r.id DESC LIMIT _limit + 1));`,
});

export const routines = [rulesInForce, readRulesRoutine, listRoutine];

export const listRules = operation(rulesQuery, async ({ database }, query, options) => {
  const page = toPage(await database.call(listRoutine, query, options), query.limit);
  const items = page.items.map(({ rule, createdAt }) => ({
    ...rule,
    description: describeRule(rule),
    createdAt,
  }));
  return { ...page, items };
});
