import type * as z from 'zod';
import type { CallOptions } from '../../store/call-options.js';
import type { candidateQuery } from '../../store/store.schemas.js';
import type { Candidate, CandidateVersion } from '../../store/store.types.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { toRecentVerdicts } from '../shared/counters.js';
import { METRICS_JSON, REASONLET_JSON, toMetrics, toReasonlet } from '../shared/reasonlet-rows.js';
import type { MetricsRow, ReasonletRow } from '../shared/reasonlet-rows.js';
import { SEARCH_PARAMETERS, searchArguments, toCosine } from './search.js';
import { MATCHES_INTENT } from './shortlist.js';

const CUES_PER_LINEAGE = 5;
/** A long lineage competes with this many of its newest versions, and as many of its best. */
const VERSIONS_PER_LINEAGE = 6;

const offerableVersions = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.offerable_versions(
    _scope text, _lineage_id uuid, _available_tools text[]
  ) RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN ARRAY(
      WITH offerable AS (
        SELECT r.id, r.version, m.rate
        FROM mnemosyne.reasonlets r, LATERAL (
          SELECT successes, (successes + 1)::float8 / (runs + 2) AS rate FROM mnemosyne.metrics
          WHERE (scope, reasonlet_id) = (r.scope, r.id) LIMIT 1
        ) m
        WHERE (r.lineage_id, r.scope) = (_lineage_id, _scope) AND r.status = 'active'
          AND (r.authored OR m.successes > 0)
          AND (_available_tools IS NULL OR r.tools <@ _available_tools)
      )
      (SELECT id FROM offerable ORDER BY version DESC LIMIT ${VERSIONS_PER_LINEAGE})
      UNION
      (SELECT id FROM offerable ORDER BY rate DESC, version DESC LIMIT ${VERSIONS_PER_LINEAGE}));
  END $$;`;

/** The lineage's best similarities, and their cues' cohesion. Vectors stay out of the sort. */
const NEAREST_CUES_JSON = sql`
  SELECT json_build_array(
    array_agg(similarity ORDER BY similarity DESC),
    (vector_norm(sum((
      SELECT embedding FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id, generation, cue_id) = (_scope, cue.hit, _generation, cue.cue_id)
    ))) / count(*)) ^ 2)
  FROM (
    SELECT similarity, hit, cue_id
    FROM unnest(lineage.hits) hit, LATERAL (
      SELECT -(embedding <#> _embedding) AS similarity, cue_id FROM mnemosyne.cue_vectors
      WHERE (scope, reasonlet_id, generation) = (_scope, hit, _generation) AND ${MATCHES_INTENT}
      OFFSET 0
    ) scored
    ORDER BY similarity DESC, cue_id LIMIT ${CUES_PER_LINEAGE}
  ) cue`;

const findCandidatesRoutine = new Routine({
  name: 'find_candidates',
  parameters: { ...SEARCH_PARAMETERS, minSimilarity: 'float8', availableTools: 'text[]' },
  access: 'read',
  usesVectors: true,
  declare: sql`
    wanted integer := _limit;
    nearest record;
    lineage record;
    versions uuid[];
    candidates json[];`,
  body: sql`
    LOOP
      nearest := mnemosyne.nearest_reasonlets(
        _scope, _generation, _embedding, _sketch, _intent, wanted, _min_similarity);
      candidates := '{}';

      FOR lineage IN
        SELECT r.lineage_id AS id, array_agg(hit.id) AS hits
        FROM unnest(nearest.ids, nearest.similarities) hit (id, similarity), LATERAL (
          -- The cue of a version that never worked must not lead to its relatives.
          SELECT lineage_id FROM mnemosyne.reasonlets r
          WHERE (scope, id) = (_scope, hit.id) AND (authored OR (
            SELECT successes > 0 FROM mnemosyne.metrics
            WHERE (scope, reasonlet_id) = (r.scope, r.id)))
          LIMIT 1
        ) r
        WHERE hit.similarity >= _min_similarity
        GROUP BY 1 ORDER BY max(hit.similarity) DESC, 1
      LOOP
        versions := mnemosyne.offerable_versions(_scope, lineage.id, _available_tools);
        CONTINUE WHEN versions = '{}';
        candidates := candidates || json_build_array(
          (${NEAREST_CUES_JSON}),
          ARRAY(
            SELECT (
              SELECT json_build_array(
                ${REASONLET_JSON},
                r.authored,
                (SELECT recent_verdicts FROM mnemosyne.metrics
                 WHERE (scope, reasonlet_id) = (r.scope, r.id)),
                (SELECT json_build_array(${METRICS_JSON}, m.recent_verdicts)
                 FROM mnemosyne.metrics m WHERE (m.scope, m.reasonlet_id) = (r.scope, r.parent_id)))
              FROM mnemosyne.reasonlets r WHERE (r.scope, r.id) = (_scope, version_id))
            FROM unnest(versions) version_id));
        EXIT WHEN cardinality(candidates) = _limit;
      END LOOP;

      -- Versions of one lineage, and procedures that cannot be offered, may crowd out the rest.
      EXIT WHEN cardinality(candidates) = _limit
        OR (nearest.similarities[wanted] >= _min_similarity) IS NOT TRUE;
      wanted := wanted * 4;
    END LOOP;
    RETURN array_to_json(candidates);`,
});

export const routines = [offerableVersions, findCandidatesRoutine];

type VersionRow = [
  reasonlet: ReasonletRow,
  authored: boolean,
  recentVerdicts: string,
  parent: [MetricsRow, recentVerdicts: string] | null,
];

function toVersion([row, authored, recentVerdicts, parent]: VersionRow): CandidateVersion {
  return {
    ...toReasonlet(row),
    authored,
    recentVerdicts: toRecentVerdicts(recentVerdicts),
    parent: parent
      ? { metrics: toMetrics(parent[0]), recentVerdicts: toRecentVerdicts(parent[1]) }
      : undefined,
  };
}

export async function findCandidates(
  context: Context,
  input: z.output<typeof candidateQuery>,
  options?: CallOptions,
): Promise<Candidate[]> {
  const { minSimilarity, availableTools } = input;
  const rows = (await context.database.call(
    findCandidatesRoutine,
    { ...searchArguments(context, input), minSimilarity, availableTools },
    { ...options, replica: context.searchReplicas },
  )) as [cues: [similarities: number[], cohesion: number], versions: VersionRow[]][];
  return rows.map(([[similarities, cohesion], versions]) => ({
    similarities: similarities.map(toCosine),
    cohesion,
    versions: versions.map(toVersion),
  }));
}
