import { toStorableText } from '../model/fields.js';
import type { RunStore } from '../store/run.store.js';
import { cancelRun, finishRun, unlearnRoutine } from './agent-runs/finish.js';
import { claimDue, leaseRoutine } from './agent-runs/leases.js';
import { readRun } from './agent-runs/read.js';
import { discardRoutine, saveRun } from './agent-runs/save.js';
import { secretRoutine } from './agent-runs/secret.js';
import type { Context } from './context.js';
import { erasedAtRoutine } from './erasure/markers.js';
import { ownIdOf } from './playbook/copies.js';
import { findLearnedRoutine, hasDefinitionsRoutine } from './reasonlets/find-learned.js';
import { readRuleSources, replaceLearnedRules } from './rules/learn.js';
import { readRules } from './rules/read.js';

/** Under `withTenant` each scope may have a database, and so a secret, of its own. */
const MOST_CACHED_SECRETS = 10_000;

/** Until it is finished, an agent's run is an active execution with rows in `open_runs` and `turns`. */
export function postgresRunStore(context: Context): RunStore {
  const { database } = context;
  const secrets = new Map<string, string>();
  return {
    keepsOpenRuns: true,
    read: (ref, options) => readRun(context, ref, options),
    save: (run, options) => saveRun(context, run, options),
    discard: ({ revision, ...run }, options) =>
      database.call(discardRoutine, { ...run, revision: revision?.savedAt }, options),
    cancel: (ref, options) => cancelRun(context, ref, options),
    unlearn: (task, options) => database.call(unlearnRoutine, task, options),
    lease: (lease, options) => database.call(leaseRoutine, lease, options),
    claimDue: (query, options) => claimDue(context, query, options),
    readRules: (query, options) => readRules(context, query, options),
    readRuleSources: (ref, options) => readRuleSources(context, ref, options),
    replaceLearnedRules: (rules, options) => replaceLearnedRules(context, rules, options),
    erasedAt: (subject, options) => database.call(erasedAtRoutine, subject, options),

    async finish(run, options) {
      const { scope, procedure } = run;
      if (!procedure?.parentId || context.parents.wasCurrent(scope, procedure.parentId)) {
        return finishRun(context, run, options);
      }
      const parentId = await ownIdOf(context, scope, procedure.parentId, options);
      return finishRun(context, { ...run, procedure: { ...procedure, parentId } }, options);
    },

    mayHaveDefinitions: async (ref, options) =>
      (await context.parents.of(ref.scope, options)) !== undefined ||
      database.call(hasDefinitionsRoutine, ref, options),

    async findLearned({ scope, name }, options) {
      const args = { scope, name: toStorableText(name) };
      const found = await database.call(findLearnedRoutine, args, options);
      return found.map(({ reasonlet }) => reasonlet);
    },

    /** It never changes, so it is read once. */
    async sealingSecret(scope, options) {
      const tenant = database.routesByTenant(options) ? scope : '';
      const secret =
        secrets.get(tenant) ?? (await database.call(secretRoutine, {}, { ...options, scope }));
      if (secrets.size > MOST_CACHED_SECRETS) secrets.clear();
      secrets.set(tenant, secret);
      return secret;
    },
  };
}
