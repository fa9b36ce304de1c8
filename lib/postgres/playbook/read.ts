import type { Playbook, PlaybookLesson } from '../../model/playbook.js';
import { versionOf } from '../../playbook/inherit.js';
import { inForce } from '../../playbook/plan.js';
import type { CallOptions } from '../../store/call-options.js';
import { playbookQuery } from '../../store/store.schemas.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { operation } from '../operation.js';
import { readRules } from '../rules/read.js';
import { playbookRows, toHeld, toPlaybookRule } from './rows.js';
import { standingArguments, standingsResult } from './standings.js';

const readRoutine = new Routine({
  name: 'read_playbook',
  parameters: { scope: 'text' },
  returns: playbookRows,
  access: 'read',
  body: sql`RETURN mnemosyne.playbook_of(_scope, NULL);`,
});

const standingsRoutine = new Routine({
  name: 'read_standings',
  parameters: { scope: 'text', inheritedKeys: 'text[]', graphDigests: 'text[]' },
  returns: standingsResult,
  access: 'read',
  body: sql`RETURN mnemosyne.standings_of(_scope, _inherited_keys, _graph_digests);`,
});

export const routines = [readRoutine, standingsRoutine];

const withoutId = ({ id: _, ...lesson }: PlaybookLesson & { id: string }) => lesson;

async function readOwn({ database, payloads }: Context, scope: string, options: CallOptions) {
  const rows = await database.call(readRoutine, { scope }, options);
  const own = inForce(await toHeld(payloads, scope, rows));
  return { ...own, lessons: own.lessons.map(withoutId) };
}

/** What the parent passes on, less what the scope has overridden. */
async function readInherited(context: Context, scope: string, options: CallOptions) {
  const parent = await context.parents.read(scope, options);
  const args = { scope, ...standingArguments(parent, parent.procedures.keys()) };
  const standings = await context.database.call(standingsRoutine, args, options);
  const prefetch = parent.rules.map(({ tool }) => tool);
  const rules = await readRules(context, { scope, prefetch }, options);
  return {
    procedures: standings.flatMap((standing) => {
      const procedure = parent.procedures.get(standing.key)!;
      const { key, name, intent, questions, graph, instructions } = procedure;
      const offered = standing.isOwn ? undefined : versionOf(procedure, standing)?.reasonlet;
      if (!offered?.inherited) return [];
      return { key, name, intent, questions, graph, instructions, reasonletId: offered.id };
    }),
    lessons: parent.lessons.map(withoutId),
    rules: rules
      .filter((rule) => parent.rules.includes(rule))
      .map((rule) => ({ ...toPlaybookRule(rule), ruleId: rule.id })),
  };
}

export const readPlaybook = operation(
  playbookQuery,
  (context, { scope, inherited }, options): Promise<Playbook> =>
    (inherited ? readInherited : readOwn)(context, scope, options),
);
