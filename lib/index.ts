// Exported are the types that a documented method, option or port takes, and every type inside what
// they give: a host that emits declarations cannot return a value whose type it cannot name.

export { MnemosyneModule } from './module/mnemosyne.module.js';
export { MnemosyneExceptionFilter } from './module/mnemosyne-exception.filter.js';
export type {
  MnemosyneAsyncOptions,
  MnemosyneOptions,
  MnemosyneRootOptions,
} from './module/mnemosyne.options.js';

export { ReasonletMemory } from './memory/reasonlet.memory.js';
export type {
  Advice,
  AdvisedLesson,
  AdvisedProcedure,
  AdvisedStep,
  AdviseInput,
} from './advice/advice.types.js';
export type {
  ApplyInput,
  Judged,
  MemoryDefineInput,
  MemoryRecordExecutionInput,
  MemoryRememberInput,
  PullInput,
  PullReport,
} from './memory/memory.types.js';
export type { Playbook, PlaybookChange } from './model/playbook.js';
export type { ApplyPlaybookInput, ApplyReport, PlaybookQuery } from './store/playbook.types.js';
export type { Evidence, Match, RecallInput, Score } from './recall/recall.types.js';
export type {
  Embedder,
  Evaluator,
  Guard,
  GuardDecision,
  IntentExtractor,
  PortOptions,
  Selector,
} from './memory/ports.js';
export type { RankingOptions } from './recall/ranking.options.js';

export type { HnswOptions } from '../migrations/hnsw-index.js';
export { migrateMnemosyne } from './module/migrate-mnemosyne.js';
export type { Scopes, WithTenant } from './postgres/connection/tenants.js';
export { MnemosyneMigrator } from './postgres/migrator/mnemosyne.migrator.js';
export { PostgresReasonletStore } from './postgres/postgres-reasonlet.store.js';
export type { Finding } from './postgres/migrator/diagnose/finding.js';
export type { DriftedCounters } from './postgres/migrator/drift.js';
export type { DistributionReport } from './postgres/migrator/distribute.js';
export type { MigrationReport } from './postgres/migrator/migrate.js';
export type { RebuildInput, RebuildProgress } from './postgres/migrator/rebuild/rebuild-index.js';
export type {
  ReembedInput,
  ReembedProgress,
  ReembedReport,
} from './postgres/migrator/reembed/reembed.types.js';
export type { SchemaStatus } from './postgres/migrator/status.js';

export { ReasonletExecutions } from './store/reasonlet.executions.js';
export { ReasonletStore } from './store/reasonlet.store.js';
export type { CallOptions, CaptureOptions, EmbeddingOptions } from './store/call-options.js';
export type { Capture, CapturedCall } from './store/capture-pipeline.js';
export type {
  DefinitionHistory,
  DefinitionRef,
  KnownTool,
  Revision,
} from './store/editing.types.js';
export type {
  ChildrenQuery,
  CompleteInput,
  Completion,
  EndInput,
  ExecutionsQuery,
  FailInput,
  InputsQuery,
  KeyRef,
  LoggedInput,
  MoveInput,
  Position,
  StartInput,
  StatusCounts,
  StepInput,
  Transition,
} from './store/executions.types.js';
export type {
  AddLessonInput,
  AdviceQuery,
  AdviceSources,
  LessonCandidate,
  LessonDecisionInput,
  LessonsQuery,
} from './store/lessons.types.js';
export type { PayloadCodec, PayloadContext } from './store/payload-codec.js';
export type {
  AddCheckInput,
  ListedRule,
  RuleDecisionInput,
  RulesQuery,
} from './store/rules.types.js';
export type {
  Candidate,
  CandidateQuery,
  CandidateVersion,
  CueDetails,
  DefineInput,
  DefineReceipt,
  EraseReport,
  ExecutionRef,
  FeedbackInput,
  ImportInput,
  ImportReport,
  ListInput,
  Page,
  ReasonletPageInput,
  ReasonletRef,
  RecordExecutionInput,
  RememberInput,
  RememberReceipt,
  RunReceipt,
  RunsQuery,
  ScopeRef,
  SearchHit,
  SearchInput,
  SubjectRef,
  TurnInput,
} from './store/store.types.js';
export type {
  Activity,
  ActivityQuery,
  DecisionInput,
  KnownQuestion,
  ProcedureEntry,
  ProceduresQuery,
  QuestionsQuery,
  RenameInput,
  RunCounts,
} from './store/supervision.types.js';

export { LIMITS } from './model/limits.js';
export { MnemosyneException, unwrap } from './model/result.js';
export type { Embedding } from './model/embedding.js';
export type {
  Evaluation,
  Execution,
  ExecutionDetails,
  ExecutionStatus,
  Feedback,
  Outcome,
  Provenance,
  Verdict,
} from './model/execution.js';
export type { Graph, GraphEdge, GraphNode } from './model/graph.js';
export type {
  Impact,
  ImpactGroup,
  ImpactGroups,
  ImpactQuery,
  ImpactWeek,
} from './model/impact/impact.types.js';
export type { Interval } from './model/impact/intervals.js';
export type { Json, JsonObject } from './model/json.js';
export type {
  Lesson,
  LessonOrigin,
  LessonStatus,
  NextStep,
  RunPoint,
  ToolError,
} from './model/lesson.js';
export type {
  Metrics,
  Reasonlet,
  RecentStep,
  ReasonletStatus,
  ReasonletWithMetrics,
  RecentVerdict,
  TrackRecord,
} from './model/reasonlet.js';
export type { ErrorCode, ErrorDetail, MnemosyneError, Result } from './model/result.js';
export type {
  CheckedPrunePolicy,
  PruneCounts,
  PruneCutoffs,
  PrunePolicy,
  PruneReport,
} from './model/retention.js';
export type {
  AdvisedCall,
  Draw,
  RecordedAdvice,
  RecordedStep,
  RunRecord,
} from './model/run-record.js';
export type { TurnSpan } from './model/step.js';
export type { CheckSpec, PrefetchSpec, Rule, RuleEvidence } from './model/rule.js';
