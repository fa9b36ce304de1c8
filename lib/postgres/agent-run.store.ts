import type { Evaluation, Outcome, Provenance } from '../model/execution.js';
import { check, toStorableText } from '../model/fields.js';
import { digestOf } from '../model/json.js';
import type { Json } from '../model/json.js';
import type { ToolError } from '../model/lesson.js';
import type { Reasonlet } from '../model/reasonlet.js';
import { attempt, unwrap } from '../model/result.js';
import type { Result } from '../model/result.js';
import { runRecordSchema } from '../model/run-record.js';
import type { RunRecord } from '../model/run-record.js';
import type { CallOptions, CaptureOptions } from '../store/call-options.js';
import { rememberInput } from '../store/store.schemas.js';
import type { ExecutionRef, RememberInput, ScopeRef } from '../store/store.types.js';
import type { Context } from './context.js';
import { erasedLatelyRoutine } from './erasure/markers.js';
import * as routines from './executions/agent-runs.js';
import { cancel, completePrepared } from './executions/finish.js';
import { inputs } from './executions/inputs.js';
import { recordColumns } from './impact/record-columns.js';
import { addUnlearnedRoutine, removeUnlearnedRoutine } from './impact/unlearned-runs.js';
import { lessonsArgument } from './lessons/learn.js';
import { findLearnedRoutine, hasDefinitionsRoutine } from './reasonlets/find-learned.js';
import type { StepsUpdate } from './reasonlets/recent-steps.js';
import { prepareRemember, rememberPrepared } from './reasonlets/remember.js';
import { outcomeColumns } from './shared/execution-rows.js';
import { provenanceColumns } from './shared/reasonlet-rows.js';

/** A run by its id, or a task by the first of its keys that is known. */
export interface AgentRunRef extends ScopeRef {
  executionId?: string;
  keys?: string[];
}

export interface Revision extends ExecutionRef {
  revision?: string;
}

export interface SaveInput extends Revision {
  /** Makes a new run a task. */
  key?: string;
  provenance: Provenance;
  question?: string;
  /** With an `ending`, the run waits for its verdict. */
  state: { ending?: object };
  leaseMs?: number;
  /** Their texts are at hand only now, since the state keeps none. */
  errors?: ToolError[];
  record?: RunRecord;
}

/** A run that counts in the impact report and on no Reasonlet. */
export interface UnlearnedRun extends ExecutionRef {
  provenance: Provenance;
  record?: RunRecord;
  outcome?: Outcome;
  evaluation?: Evaluation;
  errors?: ToolError[];
}

/** Under `withTenant` each scope may have a database, and so a secret, of its own. */
const MOST_CACHED_SECRETS = 10_000;

const checkedColumns = (record?: RunRecord) =>
  record && recordColumns(check(runRecordSchema, record));

/** Keeps agents' runs until their verdict. It is internal, and throws its failures. */
export class AgentRunStore {
  private readonly secrets = new Map<string, string>();

  constructor(private readonly context: Context) {}

  /** A random text that all replicas share. It never changes, so it is read once. */
  async sealingSecret(scope: string, options: CallOptions): Promise<string> {
    const { database } = this.context;
    const tenant = database.goesByTenant(options) ? scope : '';
    const secret =
      this.secrets.get(tenant) ??
      (await database.call(routines.secretRoutine, {}, { ...options, scope }));
    if (this.secrets.size > MOST_CACHED_SECRETS) this.secrets.clear();
    this.secrets.set(tenant, secret);
    return secret;
  }

  /** `now` is the database's time, which all replicas share. */
  async read({ scope, executionId, keys = [] }: AgentRunRef, options: CallOptions) {
    const { database, payloads } = this.context;
    const args = { scope, executionId, keyDigests: keys.map(digestOf) };
    const { now, wasPruned, run } = await database.call(routines.readRoutine, args, options);
    const owner = { scope, subjectId: run?.execution.provenance.subjectId };
    const opened = run && {
      ...run,
      question: (await payloads.open(run.question, owner)) as string | null,
      state: await payloads.open(run.state, owner),
    };
    return { now: now.getTime(), wasPruned, run: opened };
  }

  inputs(ref: ExecutionRef, options: CallOptions) {
    return inputs(this.context, { ...ref, from: 0 }, options);
  }

  /** Without a revision it starts the run. Gives false if someone else wrote first. */
  async save(input: SaveInput, options: CaptureOptions): Promise<boolean> {
    const { database, payloads } = this.context;
    const { scope, executionId, revision, key, provenance, question, leaseMs } = input;
    const owner = { scope, subjectId: provenance.subjectId };
    const run = {
      scope,
      id: executionId,
      status: 'active',
      resumable: key !== undefined,
      has_leftovers: true,
      question: await payloads.seal(question && toStorableText(question), owner),
      ...provenanceColumns(provenance),
      ...(key !== undefined && { key_digest: digestOf(key), request_digest: routines.TASK_DIGEST }),
      ...checkedColumns(input.record),
    };
    const args = {
      scope,
      executionId,
      revision,
      run,
      leaseMs,
      state: await payloads.seal(input.state as Json, owner),
      lessons: await lessonsArgument(this.context, input, options),
      hasEnded: input.state.ending !== undefined,
    };
    return database.call(routines.saveRoutine, args, options);
  }

  /** Deletes an active run without a trace. Gives false if someone else wrote first. */
  discard(run: Revision, options: CallOptions): Promise<boolean> {
    return this.context.database.call(routines.discardRoutine, run, options);
  }

  /** Ends a run without a verdict. */
  async cancel(ref: ExecutionRef, options: CallOptions): Promise<void> {
    const cancelled = await attempt(() => cancel(this.context, ref, options));
    // An erase may have taken it meanwhile.
    if (!cancelled.ok && cancelled.error.code !== 'NotFound') unwrap(cancelled);
  }

  /** Takes back what a task taught, if it was completed `since` then by the server's clock. */
  unlearn(task: ExecutionRef & { since: Date }, options: CallOptions): Promise<void> {
    return this.context.database.call(routines.unlearnRoutine, task, options);
  }

  /** Keeps other replicas from the run's verdict for this long from now. */
  lease(run: ExecutionRef & { leaseMs: number }, options: CallOptions): Promise<void> {
    return this.context.database.call(routines.leaseRoutine, run, options);
  }

  /** Leases runs of any scope whose lease has run out. A tenant that is down holds up no other. */
  async claimDue(
    { limit, ...query }: { source: string; leaseMs: number; limit: number },
    options: CallOptions,
  ): Promise<routines.DueRun[]> {
    const { database } = this.context;
    const claimed: routines.DueRun[] = [];
    let failure: Result<never> | undefined;
    for (const scope of await database.scopes(options)) {
      const args = { ...query, scope, limit: limit - claimed.length };
      const due = await attempt(() => database.call(routines.claimRoutine, args, options));
      if (due.ok) claimed.push(...due.value);
      else failure = due;
      if (claimed.length === limit) break;
    }
    return failure && claimed.length === 0 ? unwrap(failure) : claimed;
  }

  /** Counts a saved run as `remember` would. */
  complete(
    { executionId, revision }: Omit<Revision, 'scope'>,
    run: RememberInput,
    steps: StepsUpdate | undefined,
    options: CaptureOptions,
  ) {
    const checked = check(rememberInput, run);
    return completePrepared(this.context, { ...checked, executionId, revision, steps }, options);
  }

  /** Stores a whole task at once. `read` finds it by its `idempotencyKey`. */
  async rememberTask(
    task: RememberInput,
    { endedAt, steps }: { endedAt?: Date; steps?: StepsUpdate },
    options: CaptureOptions,
  ) {
    const prepared = await prepareRemember(this.context, check(rememberInput, task), options);
    const run = { ...prepared.capture.run, resumable: true, ended_at: endedAt?.toISOString() };
    const capture = { ...prepared.capture, run, steps: steps && { ...steps, endedAt } };
    return rememberPrepared(this.context, { ...prepared, capture }, options);
  }

  completeUnlearned(run: UnlearnedRun & Revision & { outcome: Outcome }, options: CaptureOptions) {
    return completePrepared(this.context, run, options);
  }

  /** Stores a run that was not saved before. Without an outcome it is cancelled. */
  async addUnlearned(input: UnlearnedRun, options: CaptureOptions): Promise<void> {
    const columns = {
      status: input.outcome ? 'completed' : 'cancelled',
      ...outcomeColumns(input.outcome, input.evaluation),
      ...checkedColumns(input.record),
    };
    return this.writeUnlearned(input, columns, options);
  }

  /** Learns from the errors of a run that is not stored. */
  reportErrors(input: UnlearnedRun, options: CaptureOptions): Promise<void> {
    return this.writeUnlearned(input, {}, options);
  }

  private async writeUnlearned(input: UnlearnedRun, columns: object, options: CaptureOptions) {
    const { scope, executionId, provenance } = input;
    const run = { scope, id: executionId, ...provenanceColumns(provenance), ...columns };
    const lessons = await lessonsArgument(this.context, input, options);
    const args = { scope, run, lessons };
    return this.context.database.call(addUnlearnedRoutine, args, options);
  }

  /** Takes back a run that was given up for lost, and then did end. */
  removeUnlearned(ref: ExecutionRef, options: CallOptions): Promise<void> {
    return this.context.database.call(removeUnlearnedRoutine, ref, options);
  }

  /** Messages have no time, so any history of such a person may hold the words that were erased. */
  async wasErasedLately(scope: string, { subjectId }: Provenance, options: CallOptions) {
    if (subjectId === undefined) return false;
    return this.context.database.call(erasedLatelyRoutine, { scope, subjectId }, options);
  }

  hasDefinitions(ref: ScopeRef, options: CallOptions): Promise<boolean> {
    return this.context.database.call(hasDefinitionsRoutine, ref, options);
  }

  async findLearned(
    query: ScopeRef & { name: string },
    options: CallOptions,
  ): Promise<Reasonlet[]> {
    const args = { ...query, name: toStorableText(query.name) };
    const found = await this.context.database.call(findLearnedRoutine, args, options);
    return found.map(({ reasonlet }) => reasonlet);
  }
}
