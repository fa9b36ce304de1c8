import type * as z from 'zod';
import { toUnitVector } from '../../model/embedding.js';
import { searchInput } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { operation } from '../operation.js';
import { reasonletJson, reasonletResult } from '../shared/reasonlet-rows.js';
import { sketchOf } from './sketch.js';
import { MATCHES_INTENT } from './tiers.js';

/** Up to this many cues, reading every vector is as quick as choosing among them, and exact. */
const SMALL_SCOPE = 256;

export const SEARCH_PARAMETERS = {
  scope: 'text',
  embedding: 'vector',
  sketch: 'bit',
  intent: 'text',
  limit: 'integer',
} as const;

const hits = result.row({
  similarities: result.nullable(result.list(result.number)),
  reasonlets: result.list(reasonletResult),
});

const searchRoutine = new Routine({
  name: 'search',
  parameters: SEARCH_PARAMETERS,
  returns: hits,
  access: 'read',
  usesVectors: true,
  declare: sql`
    nearest record;`,
  body: sql`
    IF EXISTS (SELECT FROM mnemosyne.cues WHERE scope = _scope OFFSET ${SMALL_SCOPE}) THEN
      nearest := mnemosyne.nearest_reasonlets(_scope, _generation, _embedding, _sketch, _intent, _limit);
    ELSE
      SELECT array_agg(id) AS ids, array_agg(similarity) AS similarities INTO nearest
      FROM (
        SELECT reasonlet_id AS id, -min(embedding <#> _embedding) AS similarity
        FROM mnemosyne.cue_vectors
        -- "+ 0" keeps this one range of the index, where PostgreSQL 18 would skip along it.
        WHERE scope = _scope AND generation + 0 = _generation AND ${MATCHES_INTENT}
          AND reasonlet_id <> ALL (ARRAY(
            SELECT reasonlet_id FROM mnemosyne.cue_sketches
            WHERE (scope, generation) = (_scope, _generation) AND tier = 'hidden'))
        GROUP BY reasonlet_id ORDER BY similarity DESC, id LIMIT _limit
      ) best;
    END IF;

    RETURN ${hits.of({
      similarities: 'nearest.similarities',
      reasonlets: sql`ARRAY(
        SELECT (SELECT ${reasonletJson('r')} FROM mnemosyne.reasonlets r
                WHERE (r.scope, r.id) = (_scope, hit))
        FROM unnest(nearest.ids) hit)`,
    })};`,
});

export const routines = [searchRoutine];

export function searchArguments(context: Context, input: z.output<typeof searchInput>) {
  const embedding = toUnitVector(input.embedding, context.dimensions);
  const { scope, intent, limit } = input;
  return { scope, embedding, sketch: sketchOf(embedding), intent, limit };
}

/** Single precision can overshoot by a rounding error. */
export function toCosine(innerProduct: number): number {
  return Math.max(-1, Math.min(1, innerProduct));
}

export const search = operation(searchInput, async (context, input, options) => {
  const { similarities, reasonlets } = await context.database.call(
    searchRoutine,
    searchArguments(context, input),
    { ...options, replica: context.searchReplicas },
  );
  return reasonlets.map(({ reasonlet, metrics }, index) => ({
    reasonlet,
    similarity: toCosine(similarities![index]!),
    metrics,
  }));
});
