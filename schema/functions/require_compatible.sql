CREATE OR REPLACE FUNCTION mnemosyne.require_compatible(_version integer, _dimensions integer, _model text, _uses_vectors boolean) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
  settings jsonb := (SELECT jsonb_object_agg(key, value) FROM mnemosyne.settings);
  pinned text := settings ->> 'model';
BEGIN
  -- The schema may be ahead of the functions, while a newer release is migrating.
  IF coalesce((settings ->> 'routines_version')::integer, 0) < _version THEN
    RAISE EXCEPTION 'schema not migrated: call MnemosyneMigrator.migrate()' USING ERRCODE = 'MN004';
  ELSIF (settings ->> 'min_routines_version')::integer > _version
     OR (settings ->> 'min_binary_schema')::integer > (settings ->> 'routines_schema')::integer
  THEN
    RAISE EXCEPTION 'this release of nestjs-mnemosyne is too old for this database: upgrade it' USING ERRCODE = 'MN004';
  ELSIF settings ->> 'next_model' = _model
    AND (settings ->> 'next_dimensions')::integer = _dimensions
  THEN
    RAISE EXCEPTION 'this instance embeds with "%", to which reembed has not switched yet', _model USING ERRCODE = 'MN004';
  ELSIF (settings ->> 'dimensions')::integer <> _dimensions THEN
    RAISE EXCEPTION 'this instance has dimensions %, but the database holds vectors of %: correct the option, or move the database with reembed', _dimensions, settings ->> 'dimensions' USING ERRCODE = 'MN006';
  END IF;

  IF pinned IS NULL AND _model IS NOT NULL AND _uses_vectors
     AND NOT current_setting('transaction_read_only')::boolean THEN
    RETURN NULL;
  ELSIF pinned <> _model THEN
    RAISE EXCEPTION 'this instance embeds with "%", but the database holds vectors of "%": correct the option, or move the database with reembed', _model, pinned USING ERRCODE = 'MN006';
  ELSIF _model IS NULL AND _uses_vectors AND settings ? 'model_required' THEN
    RAISE EXCEPTION 'the database has moved to vectors of "%": set the embedder option, which names the model', pinned USING ERRCODE = 'MN006';
  END IF;
  RETURN settings ->> 'generation';
END $$;
