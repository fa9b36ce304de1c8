import { Logger } from '@nestjs/common';
import type * as z from 'zod';
import { procedureDigest } from '../../model/playbook.js';
import { WITHDRAWN } from '../../playbook/plan.js';
import { defineInput } from '../../store/store.schemas.js';
import type { DefineInput, DefineReceipt } from '../../store/store.types.js';
import * as result from '../connection/result.js';
import { raise, raiseStale, Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { operation } from '../operation.js';
import { graphColumns } from '../shared/reasonlet-rows.js';
import { cueArguments } from './learn-cues.js';
import { PASSED_SCOPE } from '../shared/in-scope.js';

const logger = new Logger('Mnemosyne');

/**
 * The Reasonlet with this graph that the key can use: a version of its own, a learned one that was
 * retired or, if the key is new, any learned one. `_overrules` passes over a learned one's retirement.
 */
const findDefinable = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.find_definable(_written mnemosyne.reasonlets, _overrules boolean)
  RETURNS mnemosyne.reasonlets LANGUAGE plpgsql STABLE AS $$
  DECLARE
    definable mnemosyne.reasonlets;
  BEGIN
    SELECT * INTO definable FROM mnemosyne.reasonlets
    WHERE (graph_digest, scope) = (_written.graph_digest, _written.scope)
      AND coalesce(definition_key = _written.definition_key,
                   CASE WHEN status = 'retired' THEN NOT _overrules ELSE _written.parent_id IS NULL END)
    ORDER BY definition_key NULLS LAST LIMIT 1;
    RETURN definable;
  END $$;`;

/** The version that a key's next one follows: its definition, or else its latest copy of the parent's. */
const latestOfKey = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.latest_of_key(_scope text, _key text) RETURNS uuid
  LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN coalesce(
      (SELECT reasonlet_id FROM mnemosyne.definitions WHERE (scope, key) = (_scope, _key)),
      (SELECT id FROM mnemosyne.reasonlets WHERE (definition_key, scope) = (_key, _scope) AND inherited
       ORDER BY version DESC LIMIT 1));
  END $$;`;

/** Makes a version the key's definition. The text that the key had before becomes a revision. */
const installDefinition = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.install_definition(
    _scope text, _key text, _id uuid, _digest text, _name text, _intent text, _instructions text
  ) RETURNS void LANGUAGE plpgsql AS $$
  DECLARE
    lineage uuid := (mnemosyne.lock_reasonlet(_scope, _id)).lineage_id;
  BEGIN
    PERFORM mnemosyne.add_revision(${PASSED_SCOPE}, _key, mnemosyne.current_revision(${PASSED_SCOPE}, _key))
    FROM mnemosyne.definitions WHERE (scope, key) = (_scope, _key) AND digest <> _digest;

    -- If the graph was learned first, it now stops being the data of whoever supplied it.
    UPDATE mnemosyne.reasonlets
    SET authored = true, impersonal = true, name = _name, intent = _intent,
        source = NULL, run_id = NULL, tags = NULL
    WHERE (scope, id) = (_scope, _id);

    UPDATE mnemosyne.reasonlets SET inherited = NULL
    WHERE (definition_key, scope) = (_key, _scope) AND inherited;

    INSERT INTO mnemosyne.definitions (scope, key, reasonlet_id, digest, decided_at, instructions)
    VALUES (_scope, _key, _id, _digest, clock_timestamp(), _instructions)
    ON CONFLICT (scope, key) DO UPDATE
    SET reasonlet_id = _id, digest = _digest, instructions = _instructions;
    PERFORM mnemosyne.put_in_force(_scope, _id, _key);

    DELETE FROM mnemosyne.cues
    WHERE scope = _scope AND definition_key = _key AND reasonlet_id = ANY (ARRAY(
      SELECT id FROM mnemosyne.reasonlets WHERE (lineage_id, scope) = (lineage, _scope)));
    PERFORM mnemosyne.trim_cues(_scope, _id, 0);
  END $$;`;

/** With `overrules`, it also undoes a person's edit, retirement of the graph, or choice of another version. */
export const defineRoutine = new Routine({
  name: 'define',
  parameters: {
    scope: 'text',
    key: 'text',
    digest: 'text',
    adopts: 'uuid',
    overrules: 'boolean',
    edit: 'jsonb',
    reasonlet: 'jsonb',
    instructions: 'text',
    questions: 'text[]',
    embeddings: 'vector[]',
    sketches: 'bit[]',
  },
  returns: result.document<DefineReceipt>(),
  access: 'write',
  usesVectors: true,
  declare: sql`
    written mnemosyne.reasonlets := mnemosyne.to_reasonlet_row(_scope, _reasonlet);
    earlier mnemosyne.definitions;
    reasonlet mnemosyne.reasonlets;
    adopted mnemosyne.reasonlets;
    kind text;
    held mnemosyne.reasonlets;
    is_edited boolean;
    chosen uuid;
    cue mnemosyne.cues;
    cues mnemosyne.cues[];`,
  body: sql`
    PERFORM mnemosyne.lock_all_lineages(_scope);
    SELECT * INTO earlier FROM mnemosyne.definitions WHERE (scope, key) = (_scope, _key);
    written.parent_id := mnemosyne.latest_of_key(_scope, _key);
    PERFORM mnemosyne.lock_lineage(_scope, written.parent_id);
    written.definition_key := _key;
    IF _adopts IS NOT NULL THEN
      adopted := mnemosyne.lock_reasonlet(_scope, _adopts);
      IF adopted.definition_key IS NOT NULL OR adopted.status = 'retired' THEN
        ${raiseStale('the procedure to adopt')};
      ELSIF written.parent_id IS NOT NULL THEN
        ${raise('InvalidState', 'key: another procedure has it')};
      ELSIF adopted.graph_digest <> written.graph_digest THEN
        ${raise('Validation', 'graph: must be that of the procedure to adopt')};
      END IF;
    END IF;

    SELECT * INTO held FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, earlier.reasonlet_id);
    IF _edit IS NOT NULL THEN
      IF (earlier.digest, held.status) = (_digest, 'active') THEN
        RETURN mnemosyne.graph_receipt('unchanged', held.id, held.version, held.status);
      ELSIF _edit ->> 'replaces' IS DISTINCT FROM mnemosyne.definition_etag(_scope, _key) THEN
        ${raiseStale('the definition')};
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
      ELSIF NOT _overrules AND _edit IS NULL AND earlier.applied IS DISTINCT FROM '${WITHDRAWN}'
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
    RETURN mnemosyne.graph_receipt(kind, reasonlet.id, reasonlet.version, 'active');`,
});

export const routines = [findDefinable, latestOfKey, installDefinition, defineRoutine];

export async function defineArguments(context: Context, input: z.output<typeof defineInput>) {
  const { scope, key, name, graph, intent, instructions, cues, adopts, edit } = input;
  const prepared = await Promise.all(cues.map((cue) => cueArguments(context, { scope, ...cue })));
  return {
    scope,
    key,
    adopts,
    edit,
    overrules: false,
    digest: procedureDigest({ ...input, questions: cues.map(({ question }) => question) }),
    reasonlet: writtenColumns({ name, graph, intent }),
    instructions,
    questions: prepared.map(({ phrasing }) => phrasing.question!),
    embeddings: prepared.map(({ embedding }) => embedding),
    sketches: prepared.map(({ sketch }) => sketch),
  };
}

export function writtenColumns({
  name,
  graph,
  intent,
}: Pick<DefineInput, 'name' | 'graph' | 'intent'>) {
  return {
    ...graphColumns(graph),
    name,
    intent,
    authored: true,
    impersonal: true,
    status: 'active',
  };
}

export const define = operation(defineInput, async (context, input, options) => {
  const args = await defineArguments(context, input);
  const receipt = await context.database.call(defineRoutine, args, options);
  if (receipt.kind === 'edit_kept') {
    logger.warn(
      `A person has edited the definition ${JSON.stringify(input.key)}, so define left it as it is`,
    );
  } else if (receipt.kind !== 'unchanged') {
    context.indexer.note(input.scope, input.cues.length, options);
  }
  return receipt;
});
