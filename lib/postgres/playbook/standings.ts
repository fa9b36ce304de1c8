// What a scope holds of its parent's procedures and rules. These read only the scope itself.
import type { Inheritance } from '../../playbook/inheritance.js';
import { WITHDRAWN } from '../../playbook/plan.js';
import * as result from '../connection/result.js';
import { sql } from '../connection/routine.js';
import { VERSION_JSON, versionResult } from '../search/candidate-versions.js';
import { PASSED_SCOPE } from '../shared/in-scope.js';

const standing = result.row({
  key: result.text,
  isOwn: result.boolean,
  lineageId: result.optional(result.text),
  version: result.optional(versionResult),
});

export const standingsResult = result.list(standing);

export const isOwnKey = (key: string) => sql`EXISTS (
  SELECT FROM mnemosyne.definitions
  WHERE (scope, key) = (_scope, ${key}) AND applied IS DISTINCT FROM '${WITHDRAWN}')`;

/** The departure that the scope has put in force in this lineage, or null. */
export const approvedDeparture = (lineage: string) => sql`(
  SELECT id FROM mnemosyne.reasonlets
  WHERE (lineage_id, scope) = (${lineage}, _scope) AND status::text = 'active' AND inherited IS NULL LIMIT 1)`;

/** The {@link standingsResult} for these keys, whose graphs in the parent have these digests. */
const standingsOf = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.standings_of(_scope text, _keys text[], _graph_digests text[])
  RETURNS json LANGUAGE plpgsql STABLE AS $$
  DECLARE
    standings json[] := '{}';
    copy record;
    version json;
  BEGIN
    FOR i IN 1 .. cardinality(_keys) LOOP
      SELECT r.id, r.lineage_id, r.status, ${isOwnKey('_keys[i]')} AS is_own INTO copy
      FROM (SELECT) one LEFT JOIN mnemosyne.reasonlets r
        ON (r.graph_digest, r.scope, r.definition_key) = (_graph_digests[i], _scope, _keys[i]);
      IF NOT copy.is_own AND copy.status IS DISTINCT FROM 'active' THEN
        SELECT coalesce(${approvedDeparture('latest.lineage_id')}, copy.id), latest.lineage_id
        INTO copy.id, copy.lineage_id FROM mnemosyne.reasonlets latest
        WHERE (scope, id) = (_scope, mnemosyne.latest_of_key(${PASSED_SCOPE}, _keys[i]));
      END IF;

      version := NULL;
      IF NOT copy.is_own AND copy.id IS NOT NULL THEN
        SELECT ${VERSION_JSON} INTO version
        FROM mnemosyne.reasonlets r, mnemosyne.metrics counters
        WHERE (r.scope, r.id) = (_scope, copy.id)
          AND (counters.scope, counters.reasonlet_id) = (_scope, copy.id);
      END IF;
      standings := standings || ${standing.of({
        key: '_keys[i]',
        isOwn: 'copy.is_own',
        lineageId: 'copy.lineage_id',
        version: 'version',
      })};
    END LOOP;
    RETURN array_to_json(standings);
  END $$;`;

export const routines = [standingsOf];

export function standingArguments(parent: Inheritance, keys: Iterable<string>) {
  const inheritedKeys = [...new Set(keys)];
  const graphDigests = inheritedKeys.map((key) => parent.procedures.get(key)!.graphDigest);
  return { inheritedKeys, graphDigests };
}

const ids = result.list(result.text);
export const refusalsResult = result.row({ retired: ids, refuted: ids });

const retiredRules = (decided: string) => sql`ARRAY(
  SELECT id FROM mnemosyne.rules
  WHERE _inherits_rules AND (scope, status) = (_scope, 'retired') AND decided_at IS ${decided})`;

/** The {@link refusalsResult} of `_scope`, which is empty unless it `_inherits_rules`. */
export const REFUSALS = refusalsResult.of({
  retired: retiredRules('NOT NULL'),
  refuted: retiredRules('NULL'),
});
