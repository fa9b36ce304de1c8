CREATE OR REPLACE FUNCTION mnemosyne.read_inheritance(_version integer, _dimensions integer, _model text, _scope text, _revision text) RETURNS json LANGUAGE plpgsql STABLE AS $$
DECLARE
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, true);
  revision text;
  has_definitions boolean;
BEGIN
  IF _generation IS NULL THEN
    RETURN '{"mnemosyne_unpinned": true}';
  END IF;
  revision := concat(_generation, ' ',
    (SELECT sum(hashtextextended(d.digest, 0) # timestamp_hash_extended(d.decided_at AT TIME ZONE 'UTC', 0)
                # coalesce(uuid_hash_extended((
                  SELECT CASE WHEN written.status = 'active' THEN written.id ELSE (
                    SELECT id FROM mnemosyne.reasonlets
                    WHERE (lineage_id, scope) = (written.lineage_id, _scope) AND status::text = 'active' LIMIT 1) END
                  FROM mnemosyne.reasonlets written WHERE (written.scope, written.id) = (_scope, d.reasonlet_id)), 0), 0))
     FROM mnemosyne.definitions d WHERE scope = _scope), '/',
    (SELECT sum(uuid_hash_extended(id, 0)) FROM mnemosyne.lessons
     WHERE (scope, origin, status) = (_scope, 'person', 'active')), ' ',
    (SELECT sum(jsonb_hash_extended(spec, (decided_at IS NULL)::integer))
     FROM mnemosyne.rules WHERE (scope, status) = (_scope, 'active')));
  has_definitions := split_part(revision, '/', 1) <> split_part(_revision, '/', 1);
  RETURN CASE WHEN revision <> _revision THEN json_build_array(revision, has_definitions, mnemosyne.playbook_of(_scope, _generation, has_definitions)) END;
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
