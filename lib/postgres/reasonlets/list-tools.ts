import type { Graph } from '../../model/graph.js';
import { asRecorded } from '../../model/recent-steps.js';
import { scopeRef } from '../../store/store.schemas.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import { operation } from '../operation.js';
import { WHOLE_SCOPE } from './list.js';

const MOST_TOOLS = 2_000;

const tool = result.row({ name: result.text, example: result.document<Graph>() });

/** Goes by learned graphs and those that have run, so that a definition's typo does not count. */
const listToolsRoutine = new Routine({
  name: 'list_tools',
  parameters: { scope: 'text' },
  returns: result.list(tool),
  access: 'read',
  settings: WHOLE_SCOPE,
  body: sql`
    RETURN array_to_json(ARRAY(
      SELECT ${tool.of({
        name: 'tool',
        example: '(SELECT graph FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, used.id))',
      })}
      FROM (
        SELECT DISTINCT ON (tool) tool, r.id FROM mnemosyne.reasonlets r
        JOIN mnemosyne.metrics m ON (m.scope, m.reasonlet_id) = (_scope, r.id), unnest(r.tools) tool
        WHERE r.scope = _scope AND (m.runs > 0 OR NOT r.authored)
        ORDER BY tool, r.authored, m.runs DESC, r.created_at DESC LIMIT ${MOST_TOOLS}
      ) used));`,
});

export const routines = [listToolsRoutine];

export const listTools = operation(scopeRef, async ({ database }, query, options) => {
  const tools = await database.call(listToolsRoutine, query, options);
  return tools.map(({ name, example }) => {
    const steps = example.nodes.filter((node) => node.tool === name);
    const passed = steps.flatMap((node) => Object.keys(asRecorded(node).arguments));
    return { name, arguments: [...new Set(passed)] };
  });
});
