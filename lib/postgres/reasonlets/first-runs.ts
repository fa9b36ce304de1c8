import { sql } from '../connection/routine.js';

/**
 * A set-based `remember_capture`, for the captures whose graph is new to the scope and that have no
 * parent, lessons or other turns, since their order affects no result. Gives receipts at the
 * captures' indexes. It fails if an idempotency key is taken, and the caller then stores the
 * captures one by one.
 */
const rememberFirstRuns = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.remember_first_runs(
    _scope text, _captures jsonb, _generation integer, _embeddings vector[], _sketches bit[],
    _began_at timestamptz
  ) RETURNS json[] LANGUAGE plpgsql AS $$
  DECLARE
    places integer[];
    item jsonb;
    reasonlets mnemosyne.reasonlets[];
    metrics mnemosyne.metrics[];
    runs mnemosyne.executions[];
    run mnemosyne.executions;
    cues mnemosyne.cues[];
    receipts json[];
  BEGIN
    SELECT array_agg(place ORDER BY place) INTO places
    FROM (
      SELECT DISTINCT ON (digest)
             place::integer, (capture #>> '{reasonlet, graph_digest}') COLLATE "C" AS digest,
             capture #>> '{reasonlet, parent_id}' IS NULL AND capture ->> 'lessons' IS NULL
               AND NOT capture -> 'phrasing' ? 'other_turns' AS is_plain
      FROM jsonb_array_elements(_captures) WITH ORDINALITY given (capture, place)
      ORDER BY digest, place
    ) first_of_graph
    WHERE is_plain AND (SELECT true FROM mnemosyne.reasonlets
                        WHERE (graph_digest, scope) = (digest, _scope) LIMIT 1) IS NULL;
    IF places IS NULL THEN
      RETURN NULL;
    END IF;

    FOR i IN 1 .. cardinality(places) LOOP
      item := _captures -> (places[i] - 1);
      reasonlets[i] := mnemosyne.as_first_version(mnemosyne.to_reasonlet_row(_scope, item -> 'reasonlet'));
      run := jsonb_populate_record(NULL::mnemosyne.executions, item -> 'run');
      run.reasonlet_id := reasonlets[i].id;
      run.receipt := mnemosyne.graph_receipt('new_reasonlet', run.reasonlet_id, 0, reasonlets[i].status);
      run := mnemosyne.as_finished_run(run);
      metrics[i] := mnemosyne.with_run(
        mnemosyne.no_runs(run.reasonlet_id), run, '-', mnemosyne.verdict_letter(run));
      run.run_number := metrics[i].last_run_number;
      runs[i] := run;
      cues[i] := mnemosyne.cue_of_run(run, item -> 'phrasing');
      receipts[places[i]] := mnemosyne.run_receipt(run);
    END LOOP;

    PERFORM mnemosyne.refuse_if_erased(_scope, subject_id, _began_at, key_digest)
    FROM (SELECT DISTINCT subject_id, key_digest FROM unnest(runs)) captures;
    IF mnemosyne.insert_reasonlets(reasonlets, metrics) < cardinality(places) THEN
      RAISE serialization_failure;
    ELSIF mnemosyne.insert_executions(VARIADIC runs) < cardinality(places) THEN
      RAISE serialization_failure;
    END IF;
    PERFORM mnemosyne.insert_cues(cues, _generation, array_agg(_embeddings[place]), array_agg(_sketches[place]))
    FROM unnest(places) place;
    PERFORM mnemosyne.limit_waiting_cues(_scope, _generation, cardinality(places));
    PERFORM mnemosyne.count_good_calls(_scope, id, '{}') FROM unnest(runs);
    RETURN receipts;
  END $$;`;

export const routines = [rememberFirstRuns];
