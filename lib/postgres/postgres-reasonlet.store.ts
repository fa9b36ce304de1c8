import { attempt, unwrap } from '../model/result.js';
import type { Result } from '../model/result.js';
import type { CheckedPrunePolicy, PruneReport } from '../model/retention.js';
import { withStartTime } from '../store/call-options.js';
import type { CallOptions, CaptureOptions } from '../store/call-options.js';
import { perform } from '../store/perform.js';
import { ReasonletStore } from '../store/reasonlet.store.js';
import type * as Store from '../store/store.types.js';
import type { Context } from './context.js';
import { eraseScope } from './erasure/erase-scope.js';
import { eraseSubject } from './erasure/erase-subject.js';
import { impact } from './impact/impact.js';
import { listLessons } from './lessons/list.js';
import { addLesson, approveLesson, retireLesson } from './lessons/review.js';
import { methodsOf } from './operation.js';
import { applyPlaybook } from './playbook/apply.js';
import { readPlaybook } from './playbook/read.js';
import { activity } from './reasonlets/activity.js';
import { approve, reject, retire } from './reasonlets/change-status.js';
import { define } from './reasonlets/define.js';
import { listProcedures } from './reasonlets/list-procedures.js';
import { listQuestions } from './reasonlets/list-questions.js';
import { listTools } from './reasonlets/list-tools.js';
import { list } from './reasonlets/list.js';
import { get, lineage, listExecutions } from './reasonlets/read.js';
import { recordExecution } from './reasonlets/record-execution.js';
import { recordFeedback } from './reasonlets/record-feedback.js';
import { rememberMany } from './reasonlets/remember-many.js';
import { remember } from './reasonlets/remember.js';
import { rename } from './reasonlets/rename.js';
import { getDefinition } from './reasonlets/revisions.js';
import { prune } from './retention/prune.js';
import { listRules } from './rules/read.js';
import { addCheck, approveRule, retireRule } from './rules/review.js';
import { findAdviceSources, findCandidates } from './search/find-candidates.js';
import { search } from './search/search.js';
import { exportScope, exportSubject } from './transfer/export.js';
import { importScope } from './transfer/import.js';

const emptyPage = () => ({ items: [] });

/** {@link ReasonletStore} on PostgreSQL and pgvector. */
export class PostgresReasonletStore extends ReasonletStore {
  override readonly supportsLeftoverPruning = true;
  readonly dimensions: number;
  private readonly method = methodsOf<ReasonletStore>('store', () => this.context);

  constructor(private readonly context: Context) {
    super();
    this.dimensions = context.dimensions;
  }

  remember = this.method('remember', remember);
  search = this.method('search', search);
  override findCandidates = this.method('findCandidates', findCandidates);
  override findAdviceSources = this.method('findAdviceSources', findAdviceSources);
  recordExecution = this.method('recordExecution', recordExecution);
  recordFeedback = this.method('recordFeedback', recordFeedback);
  override define = this.method('define', define);
  override getDefinition = this.method('getDefinition', getDefinition);
  get = this.method('get', get, (procedure) => procedure);
  override list = this.method('list', list);
  override listProcedures = this.method('listProcedures', listProcedures);
  override activity = this.method('activity', activity);
  override impact = this.method('impact', impact);
  override listQuestions = this.method('listQuestions', listQuestions, emptyPage);
  override listTools = this.method('listTools', listTools);
  override lineage = this.method('lineage', lineage, (procedure) => ({ items: [procedure] }));
  override listExecutions = this.method('listExecutions', listExecutions, emptyPage);

  override approve = this.method('approve', approve);
  override reject = this.method('reject', reject);
  override retire = this.method('retire', retire);
  override rename = this.method('rename', rename);

  override readPlaybook = this.method('readPlaybook', readPlaybook);
  override applyPlaybook = this.method('applyPlaybook', applyPlaybook);

  override addCheck = this.method('addCheck', addCheck);
  override listRules = this.method('listRules', listRules);
  override approveRule = this.method('approveRule', approveRule);
  override retireRule = this.method('retireRule', retireRule);

  override addLesson = this.method('addLesson', addLesson);
  override listLessons = this.method('listLessons', listLessons, emptyPage);
  override approveLesson = this.method('approveLesson', approveLesson);
  override retireLesson = this.method('retireLesson', retireLesson);

  eraseScope = this.method('eraseScope', eraseScope);
  eraseSubject = this.method('eraseSubject', eraseSubject);
  override exportScope = this.method('exportScope', exportScope);
  override exportSubject = this.method('exportSubject', exportSubject);
  override importScope = this.method('importScope', importScope);

  override async rememberMany(
    inputs: Store.RememberInput[],
    options?: CaptureOptions,
  ): Promise<Result<Store.RememberReceipt>[]> {
    if (!Array.isArray(inputs)) throw new TypeError('rememberMany takes an array');
    const work = () => rememberMany(this.context, inputs, withStartTime(options));
    return unwrap(await perform('store.rememberMany', options, work));
  }

  protected override applyPrunePolicy(
    policy: CheckedPrunePolicy,
    options?: CallOptions,
  ): Promise<Result<PruneReport>> {
    return attempt(() => prune(this.context, policy, options));
  }
}
