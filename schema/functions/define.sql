CREATE OR REPLACE FUNCTION mnemosyne.define(_version integer, _dimensions integer, _model text, _scope text, _key text, _digest text, _adopts uuid, _overrules boolean, _edit jsonb, _reasonlet jsonb, _instructions text, _questions text[], _embeddings vector[], _sketches bit[], _lock_timeout text) RETURNS json LANGUAGE plpgsql VOLATILE AS $$
DECLARE
  _lock_limit text := CASE WHEN _lock_timeout IS NOT NULL
    THEN set_config('lock_timeout', _lock_timeout, true) END;
  _generation integer := mnemosyne.require_compatible(_version, _dimensions, _model, true);
  written mnemosyne.reasonlets := mnemosyne.to_reasonlet_row(_scope, _reasonlet);
  earlier mnemosyne.definitions;
  reasonlet mnemosyne.reasonlets;
  adopted mnemosyne.reasonlets;
  kind text;
  held mnemosyne.reasonlets;
  is_edited boolean;
  chosen uuid;
  cue mnemosyne.cues;
  cues mnemosyne.cues[];
BEGIN
  IF _generation IS NULL THEN
    RETURN '{"mnemosyne_unpinned": true}';
  END IF;
  PERFORM pg_advisory_xact_lock_shared(mnemosyne.scope_lock_key(_scope));
  PERFORM mnemosyne.lock_all_lineages(_scope);
  SELECT * INTO earlier FROM mnemosyne.definitions WHERE (scope, key) = (_scope, _key);
  written.parent_id := mnemosyne.latest_of_key(_scope, _key);
  PERFORM mnemosyne.lock_lineage(_scope, written.parent_id);
  written.definition_key := _key;
  IF _adopts IS NOT NULL THEN
    adopted := mnemosyne.lock_reasonlet(_scope, _adopts);
    IF adopted.definition_key IS NOT NULL OR adopted.status = 'retired' THEN
      RAISE EXCEPTION 'the procedure to adopt has changed since it was read' USING ERRCODE = 'MN007';
    ELSIF written.parent_id IS NOT NULL THEN
      RAISE EXCEPTION 'key: another procedure has it' USING ERRCODE = 'MN003';
    ELSIF adopted.graph_digest <> written.graph_digest THEN
      RAISE EXCEPTION 'graph: must be that of the procedure to adopt' USING ERRCODE = 'MN001';
    END IF;
  END IF;

  SELECT * INTO held FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, earlier.reasonlet_id);
  IF _edit IS NOT NULL THEN
    IF (earlier.digest, held.status) = (_digest, 'active') THEN
      RETURN mnemosyne.graph_receipt('unchanged', held.id, held.version, held.status);
    ELSIF _edit ->> 'replaces' IS DISTINCT FROM mnemosyne.definition_etag(_scope, _key) THEN
      RAISE EXCEPTION 'the definition has changed since it was read' USING ERRCODE = 'MN007';
    END IF;
    -- One who goes back to the app's own text gives the definition back to the app.
    is_edited := nullif(_digest IS DISTINCT FROM mnemosyne.unedited_digest(_scope, _key), false);
  ELSIF earlier.edited AND earlier.digest = _digest THEN
    UPDATE mnemosyne.definitions SET edited = NULL WHERE (scope, key) = (_scope, _key);
  ELSIF earlier.edited AND NOT _overrules THEN
    IF _digest IS DISTINCT FROM mnemosyne.unedited_digest(_scope, _key) THEN
      PERFORM mnemosyne.add_revision(_scope, _key, jsonb_strip_nulls(jsonb_build_object(
        'digest', _digest, 'name', written.name, 'intent', written.intent, 'withheld', true,
        'instructions', _instructions, 'graph', written.graph::text, 'questions', _questions)));
    END IF;
    RETURN mnemosyne.graph_receipt('edit_kept', held.id, held.version, held.status);
  END IF;

  -- Goes round again when a concurrent capture took the graph or the version number.
  WHILE reasonlet.id IS NULL LOOP
    reasonlet := mnemosyne.find_definable(written, _overrules);
    kind := 'updated';
    IF reasonlet.id IS NULL THEN
      reasonlet := mnemosyne.create_reasonlet(written);
      kind := CASE WHEN written.parent_id IS NULL THEN 'new_reasonlet' ELSE 'new_version' END;
    ELSIF NOT _overrules AND _edit IS NULL AND earlier.applied IS DISTINCT FROM 'withdrawn'
      AND (earlier.digest, reasonlet.name, reasonlet.intent)
          IS NOT DISTINCT FROM (_digest, written.name, written.intent) THEN
      kind := 'unchanged';
    ELSE
      reasonlet := mnemosyne.lock_reasonlet(_scope, reasonlet.id);
    END IF;
  END LOOP;

  IF reasonlet.status = 'retired' AND _overrules THEN
    -- An erase may have taken the tombstone's graph.
    UPDATE mnemosyne.reasonlets SET status = 'superseded', graph = written.graph, tools = written.tools
    WHERE (scope, id) = (_scope, reasonlet.id);
  ELSIF kind = 'unchanged' OR reasonlet.status = 'retired' THEN
    RETURN mnemosyne.graph_receipt('unchanged', reasonlet.id, reasonlet.version, reasonlet.status);
  END IF;

  -- New words for the same steps leave in force the version that a person chose.
  IF reasonlet.id = earlier.reasonlet_id AND NOT _overrules AND _edit IS NULL THEN
    SELECT id INTO chosen FROM mnemosyne.reasonlets
    WHERE (lineage_id, scope) = (reasonlet.lineage_id, _scope) AND status::text = 'active' AND id <> reasonlet.id;
  END IF;
  PERFORM mnemosyne.install_definition(
    _scope, _key, reasonlet.id, _digest, written.name, written.intent, _instructions);
  UPDATE mnemosyne.definitions SET edited = is_edited WHERE (scope, key) = (_scope, _key);

  cue.scope := _scope;
  cue.reasonlet_id := reasonlet.id;
  cue.definition_key := _key;
  cue.intent := written.intent;
  cue.created_at := clock_timestamp();
  FOR i IN 1 .. cardinality(_questions) LOOP
    cue.question := _questions[i];
    cues[i] := cue;
  END LOOP;
  PERFORM mnemosyne.insert_cues(cues, _generation, _embeddings, _sketches);
  PERFORM mnemosyne.limit_waiting_cues(_scope, _generation, cardinality(_questions));

  IF chosen IS NOT NULL THEN
    PERFORM mnemosyne.approve_reasonlet(_scope, chosen);
    RETURN mnemosyne.graph_receipt(kind, reasonlet.id, reasonlet.version, 'superseded');
  END IF;
  RETURN mnemosyne.graph_receipt(kind, reasonlet.id, reasonlet.version, 'active');
END $$
SET search_path = pg_catalog, public, pg_temp
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET jit = off;
