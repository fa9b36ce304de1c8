import * as z from 'zod';
import { identifier, label, listOf, nonBlankText, question } from './fields.js';
import { graphDigest, graphSchema } from './graph.js';
import type { Graph } from './graph.js';
import { digestOf } from './json.js';
import { lessonText } from './lesson.js';
import { LIMITS } from './limits.js';
import type { RuleSpec } from './rule.js';

/** A definition as people write it. */
export interface PlaybookProcedure {
  key: string;
  name: string;
  intent?: string;
  questions: string[];
  graph: Graph;
  instructions?: string;
  /** The start of its digest when `pull` wrote its file, which may have been edited since. */
  pulled?: string;
  /** Of an inherited one: its id in the scope. */
  reasonletId?: string;
}

export interface PlaybookLesson {
  text: string;
  tool?: string;
  /** The key of its procedure. */
  procedure?: string;
}

export const PLAYBOOK_RULE_STATUSES = ['learned', 'approved', 'retired'] as const;

export interface PlaybookRule {
  spec: RuleSpec;
  status: (typeof PLAYBOOK_RULE_STATUSES)[number];
  /** Of an inherited one. */
  ruleId?: string;
}

/** What people own in a scope. It holds no vector, no count and nothing of a run. */
export interface Playbook {
  procedures: PlaybookProcedure[];
  lessons: PlaybookLesson[];
  rules: PlaybookRule[];
}

export interface PlaybookChange {
  action: 'add' | 'change' | 'remove';
  kind: 'procedure' | 'lesson' | 'rule';
  /** A procedure's key, a lesson's text, or a rule in words. */
  name: string;
  /** What differs, such as `steps, questions`. */
  detail?: string;
  /** It undoes what a person did in the scope, so it takes `force`. */
  conflict: boolean;
}

/** The graph of a definition that has only instructions. */
export const NO_STEPS: Graph = { nodes: [{ id: 'instructions', type: 'instructions' }], edges: [] };

const NO_STEPS_DIGEST = graphDigest(NO_STEPS);

export const hasSteps = (graph: Graph) =>
  graph.nodes[0]!.type !== 'instructions' || graphDigest(graph) !== NO_STEPS_DIGEST;

/** In the form that survives a file, an editor and a checkout on any system. */
export const instructionsText = z
  .string()
  .transform((text) => text.replace(/\r\n?/g, '\n').trim())
  .pipe(nonBlankText(LIMITS.instructionCharacters));

export function definitionQuestions<T>(element: z.ZodType<T>): z.ZodType<T[]> {
  return listOf(element, LIMITS.definitionQuestions).refine(
    (questions) => questions.length > 0,
    'must not be empty',
  );
}

export const definitionFields = {
  key: identifier,
  name: label,
  graph: graphSchema,
  intent: identifier.optional(),
  instructions: instructionsText.optional(),
};

export const playbookProcedure = z.strictObject({
  ...definitionFields,
  questions: definitionQuestions(question),
  pulled: z.string().optional(),
});

export const playbookLesson = z.strictObject({
  text: lessonText,
  tool: identifier.optional(),
  procedure: identifier.optional(),
});

/** Equal for definitions that differ only in the order of their steps, edges and questions. */
export function procedureDigest(procedure: Omit<PlaybookProcedure, 'key'>): string {
  const { graph, name, intent, questions, instructions } = procedure;
  const prose = instructions === undefined ? [] : [instructions];
  return digestOf([graphDigest(graph), name, intent, questions.toSorted(), ...prose]);
}

export const lessonIdentity = ({ text, tool, procedure }: PlaybookLesson) =>
  JSON.stringify([text, tool, procedure]);
