import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { reasonletJson, reasonletResult } from '../shared/reasonlet-rows.js';

/** A long default name is truncated, so many chains that begin alike can share it. */
const MOST_NAMESAKES = 32;

/** A learned chain is named for its steps. The one in use with the most runs comes first. */
export const findLearnedRoutine = new Routine({
  name: 'find_learned',
  parameters: { scope: 'text', name: 'text' },
  returns: result.list(reasonletResult),
  access: 'read',
  body: sql`
    RETURN array_to_json(ARRAY(
      SELECT ${reasonletJson('r')} FROM mnemosyne.reasonlets r
      WHERE (r.name, r.scope) = (_name COLLATE "default", _scope) AND r.impersonal AND NOT r.authored
      ORDER BY r.status, (
        SELECT runs FROM mnemosyne.metrics WHERE (scope, reasonlet_id) = (_scope, r.id)) DESC
      LIMIT ${MOST_NAMESAKES}));`,
});

export const hasDefinitionsRoutine = new Routine({
  name: 'has_definitions',
  parameters: { scope: 'text' },
  returns: result.boolean,
  access: 'read',
  body: sql`RETURN to_json(EXISTS (SELECT FROM mnemosyne.definitions WHERE scope = _scope));`,
});

export const routines = [findLearnedRoutine, hasDefinitionsRoutine];
