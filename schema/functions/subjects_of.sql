CREATE OR REPLACE FUNCTION mnemosyne.subjects_of(_scope text) RETURNS SETOF text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN QUERY
    SELECT subject_id FROM mnemosyne.executions WHERE scope = _scope
    UNION SELECT subject_id FROM mnemosyne.cues WHERE scope = _scope
    UNION SELECT subject_id FROM mnemosyne.reasonlets WHERE scope = _scope
    UNION SELECT last_run_subject FROM mnemosyne.metrics WHERE scope = _scope
    UNION SELECT last_success_subject FROM mnemosyne.metrics WHERE scope = _scope
    UNION SELECT subject_id FROM mnemosyne.lesson_reports WHERE scope = _scope
    UNION SELECT subject_id FROM mnemosyne.lessons WHERE scope = _scope;
END $$;
