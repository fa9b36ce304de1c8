import { routines as finishAgentRuns } from './agent-runs/finish.js';
import { routines as leases } from './agent-runs/leases.js';
import { routines as readAgentRuns } from './agent-runs/read.js';
import { routines as revisions } from './agent-runs/revision.js';
import { routines as saveAgentRuns } from './agent-runs/save.js';
import { routines as secret } from './agent-runs/secret.js';
import { routines as startAgentRuns } from './agent-runs/start.js';
import { routines as eraseEarlier } from './erasure/erase-earlier.js';
import { routines as eraseFromReasonlet } from './erasure/erase-from-reasonlet.js';
import { routines as eraseScope } from './erasure/erase-scope.js';
import { routines as eraseSubject } from './erasure/erase-subject.js';
import { routines as isolation } from './erasure/isolation.js';
import { routines as markers } from './erasure/markers.js';
import { routines as finish } from './executions/finish.js';
import { routines as inputs } from './executions/inputs.js';
import { routines as listExecutions } from './executions/list.js';
import { routines as move } from './executions/move.js';
import { routines as readExecutions } from './executions/read.js';
import { routines as reopen } from './executions/reopen.js';
import { routines as start } from './executions/start.js';
import { routines as step } from './executions/step.js';
import { routines as impact } from './impact/impact.js';
import { routines as agentErrors } from './lessons/agent-errors.js';
import { routines as lessonCandidates } from './lessons/candidates.js';
import { routines as forgetLessons } from './lessons/forget.js';
import { routines as lessonHashing } from './lessons/hashing.js';
import { routines as learnLessons } from './lessons/learn.js';
import { routines as listLessons } from './lessons/list.js';
import { routines as reviewLessons } from './lessons/review.js';
import { routines as lessonRows } from './lessons/rows.js';
import { routines as lessonSummary } from './lessons/summary.js';
import { routines as reembedBatches } from './migrator/reembed/batches.js';
import { routines as generations } from './migrator/reembed/generations.js';
import { routines as staleVectors } from './migrator/reembed/stale-vectors.js';
import { routines as activity } from './reasonlets/activity.js';
import { routines as changeStatus } from './reasonlets/change-status.js';
import { routines as cues } from './reasonlets/cues.js';
import { routines as define } from './reasonlets/define.js';
import { routines as dormantCues } from './reasonlets/dormant-cues.js';
import { routines as findLearned } from './reasonlets/find-learned.js';
import { routines as findOrCreate } from './reasonlets/find-or-create.js';
import { routines as firstRuns } from './reasonlets/first-runs.js';
import { routines as learnCues } from './reasonlets/learn-cues.js';
import { routines as listProcedures } from './reasonlets/list-procedures.js';
import { routines as listQuestions } from './reasonlets/list-questions.js';
import { routines as listReasonlets } from './reasonlets/list.js';
import { routines as oneShotRuns } from './reasonlets/one-shot-runs.js';
import { routines as readReasonlets } from './reasonlets/read.js';
import { routines as receipts } from './reasonlets/receipts.js';
import { routines as recentSteps } from './reasonlets/recent-steps.js';
import { routines as recordExecution } from './reasonlets/record-execution.js';
import { routines as recordFeedback } from './reasonlets/record-feedback.js';
import { routines as rememberMany } from './reasonlets/remember-many.js';
import { routines as remember } from './reasonlets/remember.js';
import { routines as rename } from './reasonlets/rename.js';
import { routines as succession } from './reasonlets/succession.js';
import { routines as abandonedRuns } from './retention/abandoned-runs.js';
import { routines as pruneCues } from './retention/prune-cues.js';
import { routines as pruneExecutions } from './retention/prune-executions.js';
import { routines as pruneReasonlets } from './retention/prune-reasonlets.js';
import { routines as prune } from './retention/prune.js';
import { routines as forgetRules } from './rules/forget.js';
import { routines as learnRules } from './rules/learn.js';
import { routines as readRules } from './rules/read.js';
import { routines as reviewRules } from './rules/review.js';
import { routines as ruleRows } from './rules/rows.js';
import { routines as candidateVersions } from './search/candidate-versions.js';
import { routines as findCandidates } from './search/find-candidates.js';
import { routines as hnsw } from './search/hnsw.js';
import { routines as nearestCues } from './search/nearest-cues.js';
import { routines as nearestReasonlets } from './search/nearest-reasonlets.js';
import { routines as search } from './search/search.js';
import { routines as tiers } from './search/tiers.js';
import { routines as compatibility } from './shared/compatibility.js';
import { routines as counters } from './shared/counters.js';
import { routines as executionRows } from './shared/execution-rows.js';
import { routines as locks } from './shared/locks.js';
import { routines as paging } from './shared/paging.js';
import { routines as reasonletRows } from './shared/reasonlet-rows.js';
import { routines as recentRuns } from './shared/recent-runs.js';
import { routines as exportRecords } from './transfer/export-routines.js';
import { routines as importEachRecord } from './transfer/import-each-record.js';
import { routines as importErasures } from './transfer/import-erasures.js';
import { routines as importExecutions } from './transfer/import-executions.js';
import { routines as importLessons } from './transfer/import-lessons.js';
import { routines as importNewRecords } from './transfer/import-new-records.js';
import { routines as importOpenRuns } from './transfer/import-open-runs.js';
import { routines as importReasonlets } from './transfer/import-reasonlets.js';
import { routines as importRecords } from './transfer/import-routines.js';
import { routines as importRules } from './transfer/import-rules.js';
import { routines as mergeReasonlets } from './transfer/merge-reasonlets.js';
import { routines as runOrigins } from './transfer/run-origins.js';

const ROUTINES = [
  [compatibility, recentRuns, counters, executionRows, reasonletRows, locks, paging],
  [receipts, recentSteps],
  [tiers, hnsw, nearestCues, nearestReasonlets, search],
  [candidateVersions, findCandidates],
  [
    cues,
    dormantCues,
    findOrCreate,
    learnCues,
    oneShotRuns,
    remember,
    firstRuns,
    rememberMany,
    recordExecution,
    recordFeedback,
  ],
  [define, changeStatus, succession, readReasonlets, listReasonlets],
  [listProcedures, listQuestions, activity, impact, rename],
  [start, step, finish, reopen, move, readExecutions, inputs, listExecutions],
  [revisions, startAgentRuns, readAgentRuns, saveAgentRuns, finishAgentRuns, leases],
  [secret, findLearned],
  [lessonRows, lessonHashing, lessonSummary, learnLessons, reviewLessons],
  [lessonCandidates, listLessons, forgetLessons, importLessons, agentErrors],
  [ruleRows, readRules, reviewRules, learnRules, forgetRules, importRules],
  [abandonedRuns, pruneExecutions, pruneCues, pruneReasonlets, prune],
  [isolation, markers, eraseScope, eraseFromReasonlet, eraseSubject, eraseEarlier],
  [
    exportRecords,
    importRecords,
    importNewRecords,
    importEachRecord,
    importReasonlets,
    importExecutions,
    importOpenRuns,
    importErasures,
    mergeReasonlets,
    runOrigins,
  ],
  [generations, reembedBatches, staleVectors],
].flat(2);

/** The SQL that installs every database function. Each is defined once, beside its caller. */
export function routineDefinitions(searchPath: string): string {
  return ROUTINES.map((routine) =>
    typeof routine === 'string' ? routine : routine.definition(searchPath),
  ).join('\n');
}
