import type { CandidateVersion } from '../../store/store.types.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import { PASSED_SCOPE } from '../shared/in-scope.js';
import { metricsResult } from '../shared/metrics-rows.js';
import { reasonletJson, reasonletResult } from '../shared/reasonlet-rows.js';
import { recentVerdictsResult } from '../shared/recent-runs.js';
import { WITHOUT_SORTING } from './tiers.js';

/** A long lineage competes with this many of its newest, its most successful and its nearest. */
const VERSIONS_OF_EACH_KIND = 6;

const trackRecord = result.row({ metrics: metricsResult, recentVerdicts: recentVerdictsResult });

const versionRow = result.row({
  version: reasonletResult,
  authored: result.boolean,
  recentVerdicts: recentVerdictsResult,
  runByOneSubject: result.boolean,
  hasSurplusRuns: result.boolean,
  parent: result.optional(trackRecord),
});

export const versionResult = result.mapped(
  versionRow,
  ({ version, ...record }): CandidateVersion => ({ ...version, ...record }),
);

/** `_holders` are the versions with the nearest cues, nearest first. */
const competingVersions = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.competing_versions(
    _scope text, _lineage_id uuid, _holders uuid[]
  ) RETURNS uuid[] LANGUAGE plpgsql STABLE ${WITHOUT_SORTING} AS $$
  BEGIN
    RETURN ARRAY(
      SELECT unnest(_holders[:${VERSIONS_OF_EACH_KIND}])
      UNION
      (SELECT id FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (_lineage_id, _scope)
       ORDER BY version DESC LIMIT ${VERSIONS_OF_EACH_KIND})
      UNION
      (SELECT reasonlet_id FROM mnemosyne.metrics
       WHERE (lineage_id, scope) = (_lineage_id, _scope) AND success_doublings > 0
       ORDER BY success_doublings DESC LIMIT ${VERSIONS_OF_EACH_KIND}));
  END $$;`;

/** The {@link versionResult} of the Reasonlet `r`, whose metrics are `counters`. */
export const VERSION_JSON = versionRow.of({
  version: reasonletJson('r', 'counters'),
  authored: 'r.authored',
  recentVerdicts: 'counters.recent_verdicts',
  runByOneSubject: 'NOT counters.run_by_several AND counters.last_run_subject IS NOT NULL',
  hasSurplusRuns: 'counters.has_surplus_runs',
  parent: sql`
    CASE WHEN r.parent_id IS NOT NULL THEN (
      SELECT ${trackRecord.of({ metrics: metricsResult.from('p'), recentVerdicts: 'p.recent_verdicts' })}
      FROM mnemosyne.metrics p WHERE (p.scope, p.reasonlet_id) = (_scope, r.parent_id)) END`,
});

/**
 * An array with a {@link versionResult} for each version of a lineage that competes and can be
 * offered. It is no function, since one call for each lineage would cost more than the work.
 */
export function candidateVersions(lineage: string, holders: string, tools: string) {
  return sql`ARRAY(
    SELECT ${VERSION_JSON}
    FROM unnest(CASE WHEN (
      SELECT version > 0 FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (${lineage}, _scope)
      ORDER BY version DESC LIMIT 1
    ) THEN mnemosyne.competing_versions(${PASSED_SCOPE}, ${lineage}, ${holders}) ELSE ${holders} END) version_id,
    LATERAL (
      SELECT * FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, version_id) OFFSET 0
    ) r, LATERAL (
      SELECT * FROM mnemosyne.metrics
      WHERE (scope, reasonlet_id) = (_scope, version_id) OFFSET 0
    ) counters
    WHERE r.lineage_id = ${lineage} AND r.status = 'active'
      AND (r.authored OR r.definition_key IS NOT NULL OR counters.successes > 0)
      AND (${tools} IS NULL OR r.tools <@ ${tools}))`;
}

export const routines = [competingVersions];
