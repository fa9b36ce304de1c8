import type { Readable } from 'node:stream';
import type { Execution } from '../model/execution.js';
import type { Impact, ImpactQuery } from '../model/impact/impact.types.js';
import type { Lesson } from '../model/lesson.js';
import type { ReasonletWithMetrics } from '../model/reasonlet.js';
import { attempt, unwrap } from '../model/result.js';
import type { Result } from '../model/result.js';
import type { CheckedPrunePolicy, PruneReport } from '../model/retention.js';
import { withStartTime } from '../store/call-options.js';
import type { CallOptions, CaptureOptions } from '../store/call-options.js';
import type * as Lessons from '../store/lessons.types.js';
import { perform } from '../store/perform.js';
import { ReasonletStore } from '../store/reasonlet.store.js';
import type * as Rules from '../store/rules.types.js';
import * as schemas from '../store/store.schemas.js';
import type * as Store from '../store/store.types.js';
import type * as Supervision from '../store/supervision.types.js';
import type { Context } from './context.js';
import { eraseScope } from './erasure/erase-scope.js';
import { eraseSubject } from './erasure/erase-subject.js';
import { impact } from './impact/impact.js';
import { listLessons } from './lessons/list.js';
import { addLesson, approveLesson, retireLesson } from './lessons/review.js';
import { Operations } from './operations.js';
import { activity } from './reasonlets/activity.js';
import { approve, reject, retire } from './reasonlets/change-status.js';
import { define } from './reasonlets/define.js';
import { listProcedures } from './reasonlets/list-procedures.js';
import { listQuestions } from './reasonlets/list-questions.js';
import { list } from './reasonlets/list.js';
import { get, lineage, listExecutions } from './reasonlets/read.js';
import { recordExecution } from './reasonlets/record-execution.js';
import { recordFeedback } from './reasonlets/record-feedback.js';
import { rememberMany } from './reasonlets/remember-many.js';
import { remember } from './reasonlets/remember.js';
import { rename } from './reasonlets/rename.js';
import { prune } from './retention/prune.js';
import { listRules } from './rules/read.js';
import { addCheck, approveRule, retireRule } from './rules/review.js';
import { findAdviceSources, findCandidates } from './search/find-candidates.js';
import { search } from './search/search.js';
import { exportRecords } from './transfer/export.js';
import { importScope } from './transfer/import.js';

/** {@link ReasonletStore} on PostgreSQL and pgvector. */
export class PostgresReasonletStore extends ReasonletStore {
  override readonly supportsLeftoverPruning = true;
  readonly dimensions: number;
  private readonly operations: Operations;

  constructor(private readonly context: Context) {
    super();
    this.dimensions = context.dimensions;
    this.operations = new Operations('store', context);
  }

  remember(
    input: Store.RememberInput,
    options?: CaptureOptions,
  ): Promise<Result<Store.RememberReceipt>> {
    return this.operations.run('remember', schemas.rememberInput, remember, input, options);
  }

  override async rememberMany(
    inputs: Store.RememberInput[],
    options?: CaptureOptions,
  ): Promise<Result<Store.RememberReceipt>[]> {
    if (!Array.isArray(inputs)) throw new TypeError('rememberMany takes an array');
    const work = () => rememberMany(this.context, inputs, withStartTime(options));
    return unwrap(await perform('store.rememberMany', options, work));
  }

  search(input: Store.SearchInput, options?: CallOptions): Promise<Result<Store.SearchHit[]>> {
    return this.operations.run('search', schemas.searchInput, search, input, options);
  }

  override findCandidates(
    input: Store.CandidateQuery,
    options?: CallOptions,
  ): Promise<Result<Store.Candidate[]>> {
    return this.operations.run(
      'findCandidates',
      schemas.candidateQuery,
      findCandidates,
      input,
      options,
    );
  }

  override findAdviceSources(
    input: Lessons.AdviceQuery,
    options?: CallOptions,
  ): Promise<Result<Lessons.AdviceSources>> {
    return this.operations.run(
      'findAdviceSources',
      schemas.adviceQuery,
      findAdviceSources,
      input,
      options,
    );
  }

  recordExecution(
    input: Store.RecordExecutionInput,
    options?: CaptureOptions,
  ): Promise<Result<Store.RunReceipt>> {
    return this.operations.run(
      'recordExecution',
      schemas.recordExecutionInput,
      recordExecution,
      input,
      options,
    );
  }

  recordFeedback(input: Store.FeedbackInput, options?: CallOptions): Promise<Result<void>> {
    return this.operations.run(
      'recordFeedback',
      schemas.feedbackInput,
      recordFeedback,
      input,
      options,
    );
  }

  override define(
    input: Store.DefineInput,
    options?: CallOptions,
  ): Promise<Result<Store.DefineReceipt>> {
    return this.operations.run('define', schemas.defineInput, define, input, options);
  }

  get(input: Store.ReasonletRef, options?: CallOptions): Promise<Result<ReasonletWithMetrics>> {
    return this.operations.run('get', schemas.reasonletRef, get, input, options);
  }

  override list(
    input: Store.ListInput,
    options?: CallOptions,
  ): Promise<Result<Store.Page<ReasonletWithMetrics>>> {
    return this.operations.run('list', schemas.listInput, list, input, options);
  }

  override listProcedures(
    input: Supervision.ProceduresQuery,
    options?: CallOptions,
  ): Promise<Result<Store.Page<Supervision.ProcedureEntry>>> {
    return this.operations.run(
      'listProcedures',
      schemas.proceduresQuery,
      listProcedures,
      input,
      options,
    );
  }

  override activity(
    input: Supervision.ActivityQuery,
    options?: CallOptions,
  ): Promise<Result<Supervision.Activity>> {
    return this.operations.run('activity', schemas.activityQuery, activity, input, options);
  }

  override impact(input: ImpactQuery, options?: CallOptions): Promise<Result<Impact>> {
    return this.operations.run('impact', schemas.impactQuery, impact, input, options);
  }

  override listQuestions(
    input: Supervision.QuestionsQuery,
    options?: CallOptions,
  ): Promise<Result<Store.Page<Supervision.KnownQuestion>>> {
    return this.operations.run(
      'listQuestions',
      schemas.questionsQuery,
      listQuestions,
      input,
      options,
    );
  }

  override lineage(
    input: Store.ReasonletPageInput,
    options?: CallOptions,
  ): Promise<Result<Store.Page<ReasonletWithMetrics>>> {
    return this.operations.run('lineage', schemas.reasonletPageInput, lineage, input, options);
  }

  override listExecutions(
    input: Store.RunsQuery,
    options?: CallOptions,
  ): Promise<Result<Store.Page<Execution>>> {
    return this.operations.run('listExecutions', schemas.runsQuery, listExecutions, input, options);
  }

  override approve(input: Supervision.DecisionInput, options?: CallOptions): Promise<Result<void>> {
    return this.operations.run('approve', schemas.decisionInput, approve, input, options);
  }

  override reject(input: Supervision.DecisionInput, options?: CallOptions): Promise<Result<void>> {
    return this.operations.run('reject', schemas.decisionInput, reject, input, options);
  }

  override retire(input: Supervision.DecisionInput, options?: CallOptions): Promise<Result<void>> {
    return this.operations.run('retire', schemas.decisionInput, retire, input, options);
  }

  override rename(input: Supervision.RenameInput, options?: CallOptions): Promise<Result<void>> {
    return this.operations.run('rename', schemas.renameInput, rename, input, options);
  }

  override addCheck(
    input: Rules.AddCheckInput,
    options?: CallOptions,
  ): Promise<Result<{ ruleId: string }>> {
    return this.operations.run('addCheck', schemas.addCheckInput, addCheck, input, options);
  }

  override listRules(
    input: Rules.RulesQuery,
    options?: CallOptions,
  ): Promise<Result<Store.Page<Rules.ListedRule>>> {
    return this.operations.run('listRules', schemas.rulesQuery, listRules, input, options);
  }

  override approveRule(
    input: Rules.RuleDecisionInput,
    options?: CallOptions,
  ): Promise<Result<void>> {
    return this.operations.run('approveRule', schemas.ruleDecision, approveRule, input, options);
  }

  override retireRule(
    input: Rules.RuleDecisionInput,
    options?: CallOptions,
  ): Promise<Result<void>> {
    return this.operations.run('retireRule', schemas.ruleDecision, retireRule, input, options);
  }

  override addLesson(
    input: Lessons.AddLessonInput,
    options?: CallOptions,
  ): Promise<Result<{ lessonId: string }>> {
    return this.operations.run('addLesson', schemas.addLessonInput, addLesson, input, options);
  }

  override listLessons(
    input: Lessons.LessonsQuery,
    options?: CallOptions,
  ): Promise<Result<Store.Page<Lesson>>> {
    return this.operations.run('listLessons', schemas.lessonsQuery, listLessons, input, options);
  }

  override approveLesson(
    input: Lessons.LessonDecisionInput,
    options?: CallOptions,
  ): Promise<Result<void>> {
    return this.operations.run(
      'approveLesson',
      schemas.lessonDecision,
      approveLesson,
      input,
      options,
    );
  }

  override retireLesson(
    input: Lessons.LessonDecisionInput,
    options?: CallOptions,
  ): Promise<Result<void>> {
    return this.operations.run(
      'retireLesson',
      schemas.lessonDecision,
      retireLesson,
      input,
      options,
    );
  }

  eraseScope(input: Store.ScopeRef, options?: CallOptions): Promise<Result<Store.EraseReport>> {
    return this.operations.run('eraseScope', schemas.scopeRef, eraseScope, input, options);
  }

  eraseSubject(input: Store.SubjectRef, options?: CallOptions): Promise<Result<Store.EraseReport>> {
    return this.operations.run('eraseSubject', schemas.subjectRef, eraseSubject, input, options);
  }

  override exportScope(input: Store.ScopeRef, options?: CallOptions): Promise<Result<Readable>> {
    return this.operations.run('exportScope', schemas.scopeRef, exportRecords, input, options);
  }

  override exportSubject(
    input: Store.SubjectRef,
    options?: CallOptions,
  ): Promise<Result<Readable>> {
    return this.operations.run('exportSubject', schemas.subjectRef, exportRecords, input, options);
  }

  override importScope(
    input: Store.ImportInput,
    options?: CallOptions,
  ): Promise<Result<Store.ImportReport>> {
    return this.operations.run('importScope', schemas.importInput, importScope, input, options);
  }

  protected override applyPrunePolicy(
    policy: CheckedPrunePolicy,
    options?: CallOptions,
  ): Promise<Result<PruneReport>> {
    return attempt(() => prune(this.context, policy, options));
  }
}
