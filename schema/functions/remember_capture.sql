CREATE OR REPLACE FUNCTION mnemosyne.remember_capture(_capture jsonb, _generation integer, _embedding vector, _sketch bit, _began_at timestamptz) RETURNS json LANGUAGE plpgsql AS $$
DECLARE
  run mnemosyne.executions := jsonb_populate_record(NULL::mnemosyne.executions, _capture -> 'run');
  earlier json := mnemosyne.earlier_receipt(run);
  reasonlet record;
BEGIN
  IF earlier IS NOT NULL THEN
    RETURN earlier;
  END IF;
  PERFORM mnemosyne.refuse_if_erased(run.scope, run.subject_id, _began_at, run.key_digest);
  reasonlet := mnemosyne.find_or_create_reasonlet(
    mnemosyne.to_reasonlet_row(run.scope, _capture -> 'reasonlet'), _generation, _embedding);
  run.reasonlet_id := reasonlet.id;
  run.receipt := mnemosyne.graph_receipt(
    reasonlet.kind, reasonlet.id, reasonlet.version, reasonlet.status);
  RETURN mnemosyne.add_run(
    run, reasonlet.status, reasonlet.kind <> 'execution_only',
    jsonb_build_object('intent', reasonlet.intent) || (_capture -> 'phrasing'),
    _generation, _embedding, _sketch, _capture -> 'lessons');
END $$;
