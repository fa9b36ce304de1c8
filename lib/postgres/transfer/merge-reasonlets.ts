import { raise, sql } from '../connection/routine.js';
import { approvedDeparture, isOwnKey } from '../playbook/standings.js';
import { verdictLetterOf } from '../shared/counters.js';
import { IMPORTING_ORIGIN } from './run-origins.js';

/*
 * Counters include runs that were pruned, here or at the source, so they cannot simply be added up.
 * A Reasonlet that the scope held counts each imported run, unless it may be one that was pruned
 * here. At the end its counters are raised to the stored runs, and then to the file's. So no run is
 * counted twice. Where that could leave runs uncounted, `merge_origins` refuses the import.
 */

const FILE_ORIGINS = sql`coalesce((mnemosyne.to_metrics_row(_item)).runs_by_origin, '{}')`;

/**
 * The time up to which this scope may have pruned runs that its counters still include, or null. Where
 * each side has runs that the other lacks, it is a guess, which `merge_origins` checks: the oldest
 * stored run, though an import or a log may have brought an older one since the prune.
 */
const prunedUntil = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.pruned_until(_scope text, _item jsonb)
  RETURNS timestamptz LANGUAGE plpgsql AS $$
  DECLARE
    held_id uuid := _item ->> 'id';
    m mnemosyne.metrics;
    stored record;
    compared record;
  BEGIN
    SELECT * INTO m FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, held_id);
    SELECT count(*) AS runs, min(ended_at) AS oldest INTO stored FROM mnemosyne.executions
    WHERE (reasonlet_id, scope) = (held_id, _scope) AND effective_success IS NOT NULL;
    IF m.runs <= stored.runs THEN
      RETURN NULL;
    END IF;
    compared := mnemosyne.compare_origins(
      mnemosyne.all_runs_by_origin(m.runs_by_origin, m.origin, m.last_run_number), ${FILE_ORIGINS});
    RETURN coalesce(
      CASE WHEN least(compared.only_ours, compared.only_theirs) > 0 THEN stored.oldest END,
      m.last_executed_at);
  END $$;`;

/** Judged successes, judged failures, other successes and other failures. */
export const countersByVerdict = (m: string) => sql`ARRAY[
  ${m}.judged_successes, ${m}.judged_runs - ${m}.judged_successes, ${m}.successes - ${m}.judged_successes,
  ${m}.runs - ${m}.judged_runs - ${m}.successes + ${m}.judged_successes]`;

/** The same four numbers, of the runs that are stored. */
const storedByVerdict = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.stored_by_verdict(_scope text, _reasonlet_id uuid)
  RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN (
      SELECT ARRAY[count(*) FILTER (WHERE letter = 'S'), count(*) FILTER (WHERE letter = 'F'),
                   count(*) FILTER (WHERE letter = 's'), count(*) FILTER (WHERE letter = 'f')]
      FROM mnemosyne.executions e, LATERAL (SELECT ${verdictLetterOf('e')} AS letter) verdict
      WHERE (reasonlet_id, scope) = (_reasonlet_id, _scope));
  END $$;`;

/**
 * The counters come out exact if the import counted every run that is new here, if neither side has
 * pruned a run, or if the file has seen every run that this scope has.
 */
const mergeOrigins = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.merge_origins(_scope text, _item jsonb) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    held_id uuid := _item ->> 'id';
    ours jsonb;
    own_origin text;
    compared record;
  BEGIN
    SELECT mnemosyne.all_runs_by_origin(runs_by_origin, origin, last_run_number), origin
    INTO ours, own_origin FROM mnemosyne.metrics
    WHERE (scope, reasonlet_id) = (_scope, held_id) FOR NO KEY UPDATE;
    compared := mnemosyne.compare_origins(ours - '${IMPORTING_ORIGIN}', ${FILE_ORIGINS});

    IF compared.only_theirs <> coalesce((ours -> '${IMPORTING_ORIGIN}')::bigint, 0)
       AND least(compared.only_ours, compared.only_theirs) > 0
       AND ((_item ->> 'pruned_runs')::bigint > 0 OR _item ? 'pruned_until') THEN
      ${raise(
        'InvalidState',
        'the procedure % has run both here and at the source, and a prune took runs that are ' +
          'needed to add up its counters: import into an empty scope',
        'held_id',
      )};
    END IF;

    UPDATE mnemosyne.metrics
    SET runs_by_origin = compared.merged - own_origin,
        last_run_number = greatest(last_run_number, compared.merged_runs)
    WHERE (scope, reasonlet_id) = (_scope, held_id) AND ours <> coalesce(compared.merged, '{}');
  END $$;`;

/**
 * Approves what waits here and is active in the file. Under a key of the scope's own, the definition's
 * record decides instead. Under an inherited one, a departure that was approved here stays in force.
 */
const importApproval = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.import_approval(_scope text, _item jsonb) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    waiting mnemosyne.reasonlets;
  BEGIN
    SELECT * INTO waiting FROM mnemosyne.reasonlets
    WHERE (scope, id) = (_scope, (_item ->> 'id')::uuid) AND status::text = 'pending_review'
      AND _item ->> 'status' = 'active';
    IF NOT FOUND OR waiting.definition_key IS NOT NULL AND (
      ${isOwnKey('waiting.definition_key')} OR ${approvedDeparture('waiting.lineage_id')} IS NOT NULL
    ) THEN
      RETURN;
    END IF;
    PERFORM mnemosyne.approve_reasonlet(_scope, waiting.id);
  END $$;`;

/** Takes over what the file says of a held Reasonlet, once all else is imported. */
const mergeReasonlet = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.merge_reasonlet(_scope text, _item jsonb) RETURNS void
  LANGUAGE plpgsql AS $$
  DECLARE
    held_id uuid := _item ->> 'id';
    theirs mnemosyne.metrics := jsonb_populate_record(NULL::mnemosyne.metrics, _item);
    in_file bigint[] := ${countersByVerdict('theirs')};
    stored bigint[];
    counted bigint[];
    raised bigint[];
    missing bigint := theirs.runs;
    added bigint;
  BEGIN
    IF _item ->> 'status' = 'retired' THEN
      PERFORM mnemosyne.retire_reasonlet(_scope, held_id, false);
    ELSE
      PERFORM mnemosyne.import_approval(_scope, _item);
    END IF;

    UPDATE mnemosyne.reasonlets
    SET name = _item ->> 'name', renamed_at = (_item ->> 'renamed_at')::timestamptz
    WHERE (scope, id) = (_scope, held_id) AND definition_key IS NULL AND status <> 'retired'
      AND (_item ->> 'renamed_at')::timestamptz > coalesce(renamed_at, '-infinity')
      AND _item ->> 'status' <> 'retired';

    PERFORM mnemosyne.merge_origins(_scope, _item);
    SELECT ${countersByVerdict('m')} INTO counted FROM mnemosyne.metrics m
    WHERE (scope, reasonlet_id) = (_scope, held_id);
    stored := mnemosyne.stored_by_verdict(_scope, held_id);

    FOR verdict IN 1 .. 4 LOOP
      raised[verdict] := greatest(counted[verdict], stored[verdict]);
      missing := missing - raised[verdict];
    END LOOP;
    -- By the total, since feedback on either side moves a run from one verdict to another.
    FOR verdict IN 1 .. 4 LOOP
      added := greatest(0, least(missing, in_file[verdict] - raised[verdict]));
      raised[verdict] := raised[verdict] + added;
      missing := missing - added;
    END LOOP;

    UPDATE mnemosyne.metrics SET
      runs = raised[1] + raised[2] + raised[3] + raised[4],
      successes = raised[1] + raised[3],
      judged_runs = raised[1] + raised[2],
      judged_successes = raised[1] + 0, -- A bare element would crash Citus 14.0.
      run_by_several = true,
      last_executed_at = greatest(last_executed_at, theirs.last_executed_at),
      last_success_at = greatest(last_success_at, theirs.last_success_at),
      last_run_subject = CASE WHEN last_executed_at >= theirs.last_executed_at
        THEN last_run_subject ELSE theirs.last_run_subject END,
      last_success_subject = CASE WHEN (theirs.last_success_at > coalesce(last_success_at, '-infinity'))
        THEN theirs.last_success_subject ELSE last_success_subject END
    WHERE (scope, reasonlet_id) = (_scope, held_id) AND raised <> counted;
    PERFORM mnemosyne.sync_dormant_cues(_scope, held_id);
  END $$;`;

export const routines = [
  prunedUntil,
  storedByVerdict,
  mergeOrigins,
  importApproval,
  mergeReasonlet,
];
