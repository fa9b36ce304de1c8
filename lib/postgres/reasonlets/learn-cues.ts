import pgvector from 'pgvector';
import { toUnitVector } from '../../model/embedding.js';
import type { TurnSpan } from '../../model/step.js';
import type { CaptureOptions } from '../../store/call-options.js';
import type { PayloadContext } from '../../store/payload-codec.js';
import { sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { sketchOf } from '../search/sketch.js';

/** High enough for models whose similarities all lie near 1. `ReasonletMemory` calibrates it. */
const NEAR_DUPLICATE_SIMILARITY = 0.98;

// The caller of each function here holds the lock on the Reasonlet's metrics.

/** Makes room for a cue. Gives its redundancy, or null if a kept one is nearly the same. */
const admitCue = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.admit_cue(
    _cue mnemosyne.cues, _generation integer, _embedding vector, _near_duplicate real
  ) RETURNS real LANGUAGE plpgsql AS $$
  DECLARE
    redundancy real;
  BEGIN
    -- The same words at another point of the procedure are no duplicate.
    SELECT coalesce(-min(embedding <#> _embedding), -1) INTO redundancy FROM mnemosyne.cue_vectors
    WHERE (scope, reasonlet_id, generation) = (_cue.scope, _cue.reasonlet_id, _generation)
      AND intent IS NOT DISTINCT FROM _cue.intent
      AND (_cue.turn IS NULL OR cue_id = ANY (ARRAY(
        SELECT id FROM mnemosyne.cues
        WHERE (scope, reasonlet_id) = (_cue.scope, _cue.reasonlet_id) AND turn = _cue.turn)));
    IF redundancy >= _near_duplicate AND redundancy > -1 THEN
      RETURN NULL;
    END IF;

    IF _cue.subject_id IS NOT NULL THEN
      PERFORM mnemosyne.limit_subject_cues(_cue.scope, _cue.reasonlet_id, _cue.subject_id);
    END IF;
    PERFORM mnemosyne.trim_cues(_cue.scope, _cue.reasonlet_id, 1);
    RETURN redundancy;
  END $$;`;

/** The cue of a failed run is provisional, and stands for the whole procedure if a later run succeeds. */
const cueOfRun = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.cue_of_run(_run mnemosyne.executions, _phrasing jsonb)
  RETURNS mnemosyne.cues LANGUAGE plpgsql STABLE AS $$
  DECLARE
    cue mnemosyne.cues := jsonb_populate_record(NULL::mnemosyne.cues, _phrasing);
  BEGIN
    cue.scope := _run.scope;
    cue.reasonlet_id := _run.reasonlet_id;
    cue.execution_id := _run.id;
    cue.subject_id := _run.subject_id;
    cue.created_at := _run.ended_at;
    cue.provisional := mnemosyne.verdict_letter(_run) IN ('f', 'F');
    IF cue.provisional AND cue.turn IS NOT NULL THEN
      -- Its other turns are not stored, so where it went back to the user is unknown.
      cue.turn := ARRAY[0, cue.turn[2]];
    END IF;
    RETURN cue;
  END $$;`;

/** A successful run teaches the question of each turn. A new Reasonlet gets one cue either way. */
const learnCue = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.learn_cue(
    _run mnemosyne.executions, _status mnemosyne.reasonlet_status, _is_first boolean,
    _phrasing jsonb, _generation integer, _embedding vector, _sketch bit
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    cue mnemosyne.cues := mnemosyne.cue_of_run(_run, _phrasing);
    other_turns jsonb := CASE WHEN NOT cue.provisional THEN _phrasing -> 'other_turns' END;
    embedding vector := _embedding;
    sketch varbit := _sketch;
    added integer := 0;
  BEGIN
    IF _embedding IS NULL OR _status IN ('retired', 'superseded')
       OR (cue.provisional AND NOT _is_first) THEN
      RETURN;
    ELSIF NOT _is_first THEN
      -- Before the duplicate check, so that the same request can replace a provisional cue.
      DELETE FROM mnemosyne.cues
      WHERE (scope, reasonlet_id) = (cue.scope, cue.reasonlet_id) AND provisional;
    END IF;

    FOR i IN 0 .. coalesce(jsonb_array_length(other_turns), 0) LOOP
      IF i > 0 THEN
        cue := jsonb_populate_record(cue, other_turns -> (i - 1));
        embedding := other_turns -> (i - 1) ->> 'embedding';
        sketch := other_turns -> (i - 1) ->> 'sketch';
      END IF;
      IF NOT _is_first THEN
        cue.redundancy := mnemosyne.admit_cue(
          cue, _generation, embedding, (_phrasing ->> 'near_duplicate')::real);
        CONTINUE WHEN cue.redundancy IS NULL;
      END IF;
      PERFORM mnemosyne.insert_cues(ARRAY[cue], _generation, ARRAY[embedding], ARRAY[sketch]::"bit"[]);
      added := added + 1;
    END LOOP;

    IF added > 0 THEN
      PERFORM mnemosyne.limit_waiting_cues(cue.scope, _generation, added);
    END IF;
  END $$;`;

/** Follows a changed verdict: a failed run's cues are withdrawn, unless there is no other. */
const reviseCue = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.revise_cue(_run mnemosyne.executions, _succeeded boolean)
  RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    holder uuid;
  BEGIN
    -- They may have been handed over to another version.
    SELECT reasonlet_id INTO holder FROM mnemosyne.cues
    WHERE (execution_id, scope) = (_run.id, _run.scope) LIMIT 1;

    IF NOT FOUND THEN
      RETURN;
    ELSIF NOT _succeeded AND EXISTS (
      SELECT FROM mnemosyne.cues
      WHERE (scope, reasonlet_id) = (_run.scope, holder) AND execution_id IS DISTINCT FROM _run.id
    ) THEN
      DELETE FROM mnemosyne.cues WHERE (execution_id, scope) = (_run.id, _run.scope);
    ELSE
      UPDATE mnemosyne.cues SET provisional = NOT _succeeded
      WHERE (execution_id, scope) = (_run.id, _run.scope);
      PERFORM mnemosyne.sync_dormant_cues(_run.scope, holder);
    END IF;
  END $$;`;

export const routines = [admitCue, cueOfRun, learnCue, reviseCue];

export const CUE_PARAMETERS = { phrasing: 'jsonb', embedding: 'vector', sketch: 'bit' } as const;

interface Phrasing {
  question: string;
  embedding?: unknown;
  turn?: TurnSpan;
}

interface Phrasings extends Phrasing, PayloadContext {
  intent?: string;
  otherTurns?: Phrasing[];
}

/** The most cues that a write with these arguments adds. */
export const cuesIn = (phrasing?: { other_turns?: unknown[] }) =>
  phrasing ? 1 + (phrasing.other_turns?.length ?? 0) : 0;

export async function cueArguments(context: Context, cue: Phrasings, options?: CaptureOptions) {
  const { scope, subjectId, intent, turn, otherTurns } = cue;
  const seal = (question: string) => context.payloads.seal(question, { scope, subjectId });

  /** In PostgreSQL's text forms, since they travel inside JSON. */
  async function toRow({ question, embedding, turn }: Phrasing) {
    const vector = toUnitVector(embedding, context.dimensions);
    const sketch = `x${Buffer.from(sketchOf(vector)).toString('hex')}`;
    const text = pgvector.toSql([...vector]) as string;
    return { question: await seal(question), turn, embedding: text, sketch };
  }

  const embedding = toUnitVector(cue.embedding, context.dimensions);
  const phrasing = {
    question: await seal(cue.question),
    intent,
    turn,
    other_turns: otherTurns && (await Promise.all(otherTurns.map(toRow))),
    near_duplicate: options?.nearDuplicateSimilarity ?? NEAR_DUPLICATE_SIMILARITY,
  };
  return { phrasing, embedding, sketch: sketchOf(embedding) };
}
