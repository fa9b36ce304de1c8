// A definition as a SKILL.md, by https://agentskills.io/specification. What the specification has no
// field for stands in a fenced block, where any tool's model can read it too.
import MarkdownIt from 'markdown-it';
import * as z from 'zod';
import { firstProblem, identifier, jsonObject, label, question } from '../../model/fields.js';
import { hasSteps, NO_STEPS, playbookProcedure, procedureDigest } from '../../model/playbook.js';
import type { PlaybookProcedure } from '../../model/playbook.js';
import { stepsSchema, toGraph, toSteps } from './steps.js';
import { badLine, listOrNothing, stampOf, toYaml, YamlSource } from './yaml-source.js';

const BLOCK_INFO = 'yaml procedure';
const STAMP = 'mnemosyne-pulled';
const DESCRIPTION_CHARACTERS = 1_024;

/** Other fields are other tools'. */
const frontMatterSchema = z.object({
  name: identifier,
  description: question,
  metadata: z
    .object({ [STAMP]: z.string() })
    .optional()
    .catch(undefined),
});

const blockSchema = z.strictObject({
  key: identifier.optional(),
  title: label.optional(),
  intent: identifier.optional(),
  questions: listOrNothing(question),
  steps: stepsSchema.optional(),
  properties: jsonObject.optional(),
});

const markdown = new MarkdownIt('commonmark').disable('inline');
const isDelimiter = (line = '') => line.trimEnd() === '---';

/** `text` has only line feeds. */
export function parseSkill(file: string, folderName: string, text: string): PlaybookProcedure {
  const lines = text.split('\n');
  const start = lines.findIndex((line) => line.trim() !== '');
  const end = lines.findIndex((line, index) => index > start && isDelimiter(line));
  if (!isDelimiter(lines[start]) || end === -1) {
    throw badLine(file, 1, 'must begin with a name and a description between two lines of ---');
  }
  const header = new YamlSource(
    file,
    lines.slice(start + 1, end).join('\n'),
    start + 2,
    'failsafe',
  );
  const { name, description, metadata } = header.parse(frontMatterSchema);
  if (name.normalize('NFKC') !== folderName.normalize('NFKC')) {
    throw header.problemAt(['name'], 'must be the name of its folder');
  }

  const { block, prose } = splitBody(file, lines.slice(end + 1), end + 2);
  const {
    key = name,
    title = name,
    intent,
    questions,
    steps,
    properties,
  } = block.parse(blockSchema);
  const graph = steps ? toGraph(steps, block) : NO_STEPS;
  if (!steps && !prose) throw badLine(file, end + 2, 'must have instructions or steps');

  const asked = description.trim();
  const isListed = questions.some((listed) => shortened(listed) === asked);
  const checked = playbookProcedure.safeParse({
    key,
    name: title,
    intent,
    questions: [...new Set(isListed ? questions : [asked, ...questions])],
    graph: properties ? { ...graph, properties } : graph,
    instructions: prose || undefined,
    pulled: metadata?.[STAMP],
  });
  if (checked.success) return checked.data;
  const { path, message } = firstProblem(checked.error);
  if (path[0] === 'instructions') throw badLine(file, end + 2, `instructions: ${message}`);
  throw block.problemAt([path[0] === 'graph' ? 'steps' : path[0]!], message);
}

/** Takes the first procedure block out of the Markdown. One inside an example stays text. */
function splitBody(file: string, lines: string[], firstLine: number) {
  const fence = markdown
    .parse(lines.join('\n'), {})
    .find(({ type, level, info }) => type === 'fence' && level === 0 && info.trim() === BLOCK_INFO);
  const [from, to] = fence?.map ?? [0, 0];
  const around = [lines.slice(0, from), lines.slice(to)].map((part) => part.join('\n').trim());
  return {
    block: new YamlSource(file, fence?.content ?? '', firstLine + from + 1),
    prose: around.join('\n\n').trim(),
  };
}

function shortened(text: string): string {
  const characters = [...text.trim()];
  if (characters.length <= DESCRIPTION_CHARACTERS) return characters.join('');
  return `${characters.slice(0, DESCRIPTION_CHARACTERS - 1).join('')}…`;
}

export function renderSkill(folderName: string, procedure: PlaybookProcedure): string {
  const { key, name, intent, questions, graph, instructions } = procedure;
  const description = shortened(questions[0]!);
  const others = questions.slice(1);
  const standsAlone =
    description === questions[0] && !others.some((other) => shortened(other) === description);
  const listed = standsAlone ? others : questions;
  const block = toYaml({
    key: key === folderName ? undefined : key,
    title: name,
    intent,
    questions: listed.length > 0 ? listed : undefined,
    steps: hasSteps(graph) || !instructions ? toSteps(graph) : undefined,
    properties: graph.properties,
  });
  const longestRun = Math.max(2, ...(block.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longestRun + 1);
  return [
    '---',
    toYaml({ name: folderName }).trimEnd(),
    descriptionLine(description),
    toYaml({ metadata: { [STAMP]: stampOf(procedureDigest(procedure)) } }).trimEnd(),
    '---',
    '',
    // It comes first, where no fence that the instructions leave open can swallow it.
    `${fence}${BLOCK_INFO}\n${block}${fence}`,
    ...(instructions ? ['', instructions] : []),
    '',
  ].join('\n');
}

/** Readers of skills end the front matter at any `---`, and some refuse characters that YAML 1.2 allows. */
function descriptionLine(description: string): string {
  const awkward = /-(?=--)|[\p{Cc}\p{Zl}\p{Zp}\uFEFF\uFFFE\uFFFF]/gu;
  if (!description.match(awkward)) return toYaml({ description }).trimEnd();
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `description: ${JSON.stringify(description).replace(awkward, escape)}`;
}
