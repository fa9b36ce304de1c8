import { attempt, MnemosyneException } from '../../model/result.js';
import type { MnemosyneError } from '../../model/result.js';
import type { CheckedPrunePolicy, PruneCounts, PruneReport } from '../../model/retention.js';
import type { CallOptions } from '../../store/call-options.js';
import type { Context } from '../context.js';
import { dropOldMarkersRoutine } from '../erasure/markers.js';
import { countDueRoutine, dueScopesRoutine, pruneBatchRoutine } from './prune-routines.js';
import type { Place } from './prune-routines.js';

const NOTHING: PruneCounts = {
  leftovers: { executions: 0, positions: 0, inputs: 0 },
  executions: 0,
  cues: 0,
  reasonlets: 0,
};

function add(a: PruneCounts, b: PruneCounts): PruneCounts {
  const lessonReports = (a.lessonReports ?? 0) + (b.lessonReports ?? 0);
  return {
    leftovers: {
      executions: a.leftovers.executions + b.leftovers.executions,
      positions: a.leftovers.positions + b.leftovers.positions,
      inputs: a.leftovers.inputs + b.leftovers.inputs,
    },
    executions: a.executions + b.executions,
    cues: a.cues + b.cues,
    reasonlets: a.reasonlets + b.reasonlets,
    ...(lessonReports > 0 && { lessonReports }),
  };
}

/** Goes scope by scope. A batch that one scope does not fill is filled from the next. */
export async function prune(
  { database }: Context,
  policy: CheckedPrunePolicy,
  options?: CallOptions,
): Promise<PruneReport> {
  let pruned = NOTHING;
  let room = policy.batchSize;

  /** Gives whether it stopped at a full batch. */
  async function pruneScope(scope: string): Promise<boolean> {
    if (policy.dryRun) {
      pruned = add(pruned, await database.call(countDueRoutine, { ...policy, scope }, options));
      return false;
    }
    for (let next: Place | null = { kind: 1, after: null }; next;) {
      const args: CheckedPrunePolicy & Place = { ...policy, ...next, scope, batchSize: room };
      const done = await database.call(pruneBatchRoutine, args, options);
      pruned = add(pruned, done.counts);
      ({ next, room } = done);
      if (!next) break;
      room = policy.batchSize;
      await policy.onProgress?.(pruned);
      if (policy.singleBatch) return true;
    }
    return false;
  }

  const findDue = () => database.call(dueScopesRoutine, policy, options);
  const scopes =
    policy.scope === undefined ? await database.scopes(options, findDue) : [policy.scope];
  // A tenant whose database is down must not keep the later ones from being pruned.
  let failure: MnemosyneError | undefined;
  let more = false;
  for (const scope of scopes) {
    const outcome = await attempt(() => pruneScope(scope));
    if (!outcome.ok) failure ??= outcome.error;
    else if ((more = outcome.value)) break;
  }
  if (!more && !policy.dryRun) {
    for (const scope of database.routesByTenant(options) ? scopes : [undefined]) {
      const dropped = await attempt(() =>
        database.call(dropOldMarkersRoutine, {}, { ...options, scope }),
      );
      if (!dropped.ok) failure ??= dropped.error;
    }
    await policy.onProgress?.(pruned);
  }
  if (!failure) return { ...pruned, more };
  throw new MnemosyneException(failure.code, failure.message, { ...failure.detail, pruned });
}
