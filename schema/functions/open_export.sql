CREATE OR REPLACE FUNCTION mnemosyne.open_export(_version integer, _dimensions integer, _model text, _cursor text, _scope text, _subject_id text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, false);
  records refcursor := _cursor;
BEGIN
  IF _subject_id IS NULL THEN
    OPEN records NO SCROLL FOR SELECT json_build_object('type', 'erasure', 'key', t.key, 'digest', t.digest, 'erasedAt', t.erased_at) FROM (SELECT key, encode(digest, 'hex') AS digest, erased_at FROM mnemosyne.erased_subjects
        WHERE scope = _scope) t
      UNION ALL
      SELECT json_build_object('type', 'reasonlet', 'id', t.id, 'lineageId', t.lineage_id, 'parentId', t.parent_id, 'version', t.version, 'status', t.status, 'definitionKey', t.definition_key, 'createdAt', t.created_at, 'name', t.name, 'renamedAt', t.renamed_at, 'intent', t.intent, 'graph', t.graph::text, 'recentSteps', t.recent_steps, 'authored', t.authored, 'inherited', t.inherited, 'impersonal', t.impersonal, 'source', t.source, 'runId', t.run_id, 'subjectId', t.subject_id, 'tags', t.tags, 'graphDigest', CASE WHEN t.status = 'retired' THEN t.graph_digest END, 'runs', t.runs, 'successes', t.successes, 'judgedRuns', t.judged_runs, 'judgedSuccesses', t.judged_successes, 'lastExecutedAt', t.last_executed_at, 'lastSuccessAt', t.last_success_at, 'lastRunNumber', t.last_run_number, 'runsByOrigin', nullif(nullif(
        mnemosyne.all_runs_by_origin(t.runs_by_origin, t.origin, t.last_run_number),
        jsonb_build_object('earlier', t.last_run_number)), '{}'), 'recentVerdicts', t.recent_verdicts, 'recentRunNumbers', t.recent_run_numbers, 'hasSurplusRuns', t.has_surplus_runs, 'lastRunSubject', t.last_run_subject, 'lastSuccessSubject', t.last_success_subject, 'runBySeveral', t.run_by_several, 'usedUntil', t.used_until) FROM (SELECT * FROM mnemosyne.reasonlets r, LATERAL (
            SELECT origin, runs, successes, judged_runs, judged_successes, last_executed_at, last_success_at, last_run_number, runs_by_origin, recent_verdicts, recent_run_numbers, has_surplus_runs, last_run_subject, last_success_subject, run_by_several, used_until FROM mnemosyne.metrics
            WHERE (scope, reasonlet_id) = (_scope, r.id) OFFSET 0
          ) m WHERE r.scope = _scope ORDER BY r.version, r.id) t
      UNION ALL
      SELECT json_build_object('type', 'definition', 'key', t.key, 'reasonletId', t.reasonlet_id, 'digest', t.digest, 'decidedAt', t.decided_at, 'instructions', t.instructions, 'edited', t.edited, 'applied', t.applied, 'revisions', t.revisions) FROM (SELECT * FROM mnemosyne.definitions WHERE scope = _scope) t
      UNION ALL
      SELECT json_build_object('type', 'cue', 'reasonletId', t.reasonlet_id, 'executionId', t.execution_id, 'createdAt', t.created_at, 'subjectId', t.subject_id, 'question', t.question, 'intent', t.intent, 'definitionKey', t.definition_key, 'turn', t.turn, 'provisional', t.provisional, 'redundancy', t.redundancy, 'embedding', (
        SELECT embedding::text FROM mnemosyne.cue_vectors
        WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, t.reasonlet_id, _generation, t.id))) FROM (SELECT * FROM mnemosyne.cues WHERE scope = _scope ORDER BY reasonlet_id, id) t
      UNION ALL
      SELECT json_build_object('type', 'execution', 'id', t.id, 'reasonletId', t.reasonlet_id, 'parentExecutionId', t.parent_execution_id, 'status', t.status, 'startedAt', t.started_at, 'endedAt', t.ended_at, 'runNumber', t.run_number, 'source', t.source, 'runId', t.run_id, 'subjectId', t.subject_id, 'tags', t.tags, 'agentSuccess', t.agent_success, 'durationMs', t.duration_ms, 'score', t.score, 'evaluatorSuccess', t.evaluator_success, 'evaluatorScore', t.evaluator_score, 'humanSuccess', t.human_success, 'utility', t.utility, 'correctness', t.correctness, 'reusability', t.reusability, 'comment', t.comment, 'question', t.question, 'metadata', t.metadata, 'result', t.result, 'failure', t.failure, 'keyDigest', t.key_digest, 'requestDigest', t.request_digest, 'receipt', t.receipt, 'resumable', t.resumable, 'hasLeftovers', t.has_leftovers, 'childrenPruned', t.children_pruned, 'record', t.record) FROM (SELECT * FROM mnemosyne.executions e WHERE e.scope = _scope AND isfinite(e.started_at) ORDER BY started_at, id) t
      UNION ALL
      SELECT json_build_object('type', 'input', 'executionId', t.execution_id, 'subjectId', t.subject_id, 'ordinal', t.ordinal, 'createdAt', t.created_at, 'input', t.input) FROM (
        SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
          SELECT * FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id)
          ORDER BY ordinal OFFSET 0
        ) own WHERE e.scope = _scope AND isfinite(e.started_at) AND e.has_leftovers) t
      UNION ALL
      SELECT json_build_object('type', 'position', 'executionId', t.execution_id, 'subjectId', t.subject_id, 'nextOrdinal', t.next_ordinal, 'updatedAt', t.updated_at, 'position', t.position) FROM (
        SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
          SELECT * FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id)
          ORDER BY execution_id OFFSET 0
        ) own WHERE e.scope = _scope AND isfinite(e.started_at) AND e.has_leftovers) t
      UNION ALL
      SELECT json_build_object('type', 'openRun', 'executionId', t.execution_id, 'subjectId', t.subject_id, 'savedAt', t.saved_at, 'dueAt', t.due_at, 'ending', t.ending) FROM (
        SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
          SELECT * FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, e.id)
          ORDER BY execution_id OFFSET 0
        ) own WHERE e.scope = _scope AND isfinite(e.started_at) AND e.has_leftovers) t
      UNION ALL
      SELECT json_build_object('type', 'turn', 'executionId', t.execution_id, 'subjectId', t.subject_id, 'savedAt', t.saved_at, 'id', t.id, 'ordinal', t.ordinal, 'runsUntil', t.runs_until, 'content', t.content) FROM (SELECT turn.*, (
          SELECT saved_at FROM mnemosyne.open_runs
          WHERE (scope, execution_id) = (_scope, turn.execution_id))
        FROM (
          SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
            SELECT * FROM mnemosyne.turns WHERE (scope, execution_id) = (_scope, e.id)
            ORDER BY ordinal OFFSET 0
          ) own WHERE e.scope = _scope AND isfinite(e.started_at) AND e.has_leftovers) turn) t
      UNION ALL
      SELECT json_build_object('type', 'runFacts', 'executionId', t.execution_id, 'subjectId', t.subject_id, 'endedAt', t.ended_at, 'trusted', t.trusted, 'facts', t.facts) FROM (SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
          SELECT * FROM mnemosyne.run_facts WHERE (scope, execution_id) = (_scope, e.id) OFFSET 0
        ) own WHERE e.scope = _scope AND isfinite(e.started_at)) t
      UNION ALL
      SELECT json_build_object('type', 'spentKey', 'keyDigest', t.key_digest) FROM (SELECT * FROM mnemosyne.spent_keys WHERE scope = _scope) t
      UNION ALL
      SELECT json_build_object('type', 'lessonReport', 'digest', t.digest, 'subjectId', t.subject_id, 'seenAt', t.seen_at, 'trusted', t.trusted, 'argumentsBucket', t.arguments_bucket, 'metAt', t.met_at, 'executionId', t.execution_id, 'succeeded', t.succeeded, 'nextStep', t.next_step, 'encodedDigest', t.encoded_digest) FROM (SELECT digest, seen_at, trusted, arguments_bucket, met_at, execution_id, succeeded, next_step, encoded_digest, nullif(subject_id, '') AS subject_id
        FROM mnemosyne.lesson_reports WHERE scope = _scope) t
      UNION ALL
      SELECT json_build_object('type', 'lesson', 'id', t.id, 'digest', t.digest, 'origin', t.origin, 'status', t.status, 'createdAt', t.created_at, 'decidedAt', t.decided_at, 'applied', t.applied, 'tool', t.tool, 'reasonletId', t.reasonlet_id, 'lineageId', t.lineage_id, 'subjectId', t.subject_id, 'text', t.text, 'nextStep', t.next_step, 'goodCalls', t.good_calls, 'encodedDigest', t.encoded_digest) FROM (SELECT * FROM mnemosyne.lessons WHERE scope = _scope) t
      UNION ALL
      SELECT json_build_object('type', 'rule', 'id', t.id, 'spec', t.spec, 'origin', t.origin, 'status', t.status, 'evidence', t.evidence, 'terms', t.terms, 'createdAt', t.created_at, 'learnedAt', t.learned_at, 'decidedAt', t.decided_at, 'applied', t.applied) FROM (SELECT * FROM mnemosyne.rules WHERE scope = _scope) t;
  ELSE
    OPEN records NO SCROLL FOR SELECT json_build_object('type', 'reasonlet', 'id', t.id, 'lineageId', t.lineage_id, 'parentId', t.parent_id, 'version', t.version, 'status', t.status, 'definitionKey', t.definition_key, 'createdAt', t.created_at, 'name', t.name, 'renamedAt', t.renamed_at, 'intent', t.intent, 'graph', t.graph::text, 'recentSteps', t.recent_steps, 'authored', t.authored, 'inherited', t.inherited, 'impersonal', t.impersonal, 'source', t.source, 'runId', t.run_id, 'subjectId', t.subject_id, 'tags', t.tags, 'graphDigest', CASE WHEN t.status = 'retired' THEN t.graph_digest END) FROM (SELECT * FROM mnemosyne.reasonlets
        WHERE (subject_id, scope) = (_subject_id, _scope) AND NOT impersonal) t
      UNION ALL
      SELECT json_build_object('type', 'cue', 'reasonletId', t.reasonlet_id, 'executionId', t.execution_id, 'createdAt', t.created_at, 'subjectId', t.subject_id, 'question', t.question, 'intent', t.intent, 'definitionKey', t.definition_key, 'turn', t.turn, 'provisional', t.provisional, 'embedding', (
        SELECT embedding::text FROM mnemosyne.cue_vectors
        WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, t.reasonlet_id, _generation, t.id))) FROM (SELECT * FROM mnemosyne.cues WHERE (subject_id, scope) = (_subject_id, _scope)) t
      UNION ALL
      SELECT json_build_object('type', 'execution', 'id', t.id, 'reasonletId', t.reasonlet_id, 'parentExecutionId', t.parent_execution_id, 'status', t.status, 'startedAt', t.started_at, 'endedAt', t.ended_at, 'source', t.source, 'runId', t.run_id, 'subjectId', t.subject_id, 'tags', t.tags, 'agentSuccess', t.agent_success, 'durationMs', t.duration_ms, 'score', t.score, 'evaluatorSuccess', t.evaluator_success, 'evaluatorScore', t.evaluator_score, 'humanSuccess', t.human_success, 'utility', t.utility, 'correctness', t.correctness, 'reusability', t.reusability, 'comment', t.comment, 'question', t.question, 'metadata', t.metadata, 'result', t.result, 'failure', t.failure, 'keyDigest', t.key_digest, 'requestDigest', t.request_digest, 'receipt', t.receipt, 'resumable', t.resumable, 'hasLeftovers', t.has_leftovers, 'childrenPruned', t.children_pruned, 'record', t.record) FROM (SELECT * FROM mnemosyne.executions e WHERE (e.subject_id, e.scope) = (_subject_id, _scope) ORDER BY started_at, id) t
      UNION ALL
      SELECT json_build_object('type', 'input', 'executionId', t.execution_id, 'subjectId', t.subject_id, 'ordinal', t.ordinal, 'createdAt', t.created_at, 'input', t.input) FROM (
        SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
          SELECT * FROM mnemosyne.inputs WHERE (scope, execution_id) = (_scope, e.id)
          ORDER BY ordinal OFFSET 0
        ) own WHERE (e.subject_id, e.scope) = (_subject_id, _scope) AND e.has_leftovers) t
      UNION ALL
      SELECT json_build_object('type', 'position', 'executionId', t.execution_id, 'subjectId', t.subject_id, 'nextOrdinal', t.next_ordinal, 'updatedAt', t.updated_at, 'position', t.position) FROM (
        SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
          SELECT * FROM mnemosyne.positions WHERE (scope, execution_id) = (_scope, e.id)
          ORDER BY execution_id OFFSET 0
        ) own WHERE (e.subject_id, e.scope) = (_subject_id, _scope) AND e.has_leftovers) t
      UNION ALL
      SELECT json_build_object('type', 'openRun', 'executionId', t.execution_id, 'subjectId', t.subject_id, 'savedAt', t.saved_at, 'dueAt', t.due_at, 'ending', t.ending) FROM (
        SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
          SELECT * FROM mnemosyne.open_runs WHERE (scope, execution_id) = (_scope, e.id)
          ORDER BY execution_id OFFSET 0
        ) own WHERE (e.subject_id, e.scope) = (_subject_id, _scope) AND e.has_leftovers) t
      UNION ALL
      SELECT json_build_object('type', 'turn', 'executionId', t.execution_id, 'subjectId', t.subject_id, 'savedAt', t.saved_at, 'id', t.id, 'ordinal', t.ordinal, 'runsUntil', t.runs_until, 'content', t.content) FROM (SELECT turn.*, (
          SELECT saved_at FROM mnemosyne.open_runs
          WHERE (scope, execution_id) = (_scope, turn.execution_id))
        FROM (
          SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
            SELECT * FROM mnemosyne.turns WHERE (scope, execution_id) = (_scope, e.id)
            ORDER BY ordinal OFFSET 0
          ) own WHERE (e.subject_id, e.scope) = (_subject_id, _scope) AND e.has_leftovers) turn) t
      UNION ALL
      SELECT json_build_object('type', 'runFacts', 'executionId', t.execution_id, 'subjectId', t.subject_id, 'endedAt', t.ended_at, 'trusted', t.trusted, 'facts', t.facts) FROM (SELECT own.*, e.subject_id FROM mnemosyne.executions e, LATERAL (
          SELECT * FROM mnemosyne.run_facts WHERE (scope, execution_id) = (_scope, e.id) OFFSET 0
        ) own WHERE (e.subject_id, e.scope) = (_subject_id, _scope)) t
      UNION ALL
      SELECT json_build_object('type', 'lessonReport', 'digest', t.digest, 'subjectId', t.subject_id, 'seenAt', t.seen_at, 'trusted', t.trusted, 'argumentsBucket', t.arguments_bucket, 'metAt', t.met_at, 'executionId', t.execution_id, 'succeeded', t.succeeded, 'nextStep', t.next_step, 'encodedDigest', t.encoded_digest) FROM (SELECT digest, seen_at, trusted, arguments_bucket, met_at, execution_id, succeeded, next_step, encoded_digest, nullif(subject_id, '') AS subject_id
        FROM mnemosyne.lesson_reports WHERE (subject_id, scope) = (_subject_id, _scope)) t
      UNION ALL
      SELECT json_build_object('type', 'lesson', 'id', t.id, 'digest', t.digest, 'origin', t.origin, 'status', t.status, 'createdAt', t.created_at, 'decidedAt', t.decided_at, 'applied', t.applied, 'tool', t.tool, 'reasonletId', t.reasonlet_id, 'lineageId', t.lineage_id, 'subjectId', t.subject_id, 'text', t.text, 'nextStep', t.next_step, 'goodCalls', t.good_calls, 'encodedDigest', t.encoded_digest) FROM (SELECT * FROM mnemosyne.lessons WHERE (subject_id, scope) = (_subject_id, _scope)) t;
  END IF;
  RETURN (SELECT to_json(value) FROM mnemosyne.settings WHERE key = 'model');
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
