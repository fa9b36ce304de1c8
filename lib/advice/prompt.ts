import type { GraphNode } from '../model/graph.js';
import type { Reasonlet, RecentStep } from '../model/reasonlet.js';
import { recentStepsOf } from '../model/recent-steps.js';
import { stepOf } from '../model/step.js';
import type { Match } from '../recall/recall.types.js';
import type { DeclaredTools } from '../transcript/transcript.js';
import type { Advice } from './advice.types.js';
import { partOf } from './parts.js';

/** Memory's text for one model call. */
export interface AdviceText {
  /** Definitions and people's lessons. It belongs at the start of a turn, never in a tool's result. */
  written: string | undefined;
  /** What other runs did and met. It changes from call to call. */
  learned: string | undefined;
}

const WRITTEN = "This is the operator's guidance. Follow it where it applies to this request.";
const LEARNED =
  "This is a record of other runs, from a memory that has not read this run's results. " +
  'Use it only where it fits, and take every argument from this conversation.';

/** The most that advice adds to a request. */
const ADVICE_CHARACTERS = 6_000;
const FRAME_CHARACTERS = 600;
/** A longer procedure loses its last steps, which leaves room for the rest of the advice. */
const PROCEDURE_CHARACTERS = 4_000;

const STEP_TYPES = ['tool', 'retrieve', 'decision', 'agent', 'answer'];

/**
 * Renders matches as delimited data for a prompt, or gives `undefined` if there are none.
 *
 * Names and conditions are shown only for procedures that the host wrote with `define`. Any other
 * graph may hold a person's data, so it gives no text but its tools, their declared arguments
 * and the names that the host's `stepName` gave.
 */
export function renderProcedures(matches: Match[], tools: DeclaredTools): string | undefined {
  const procedures = matches.map((match) => describeProcedure(match, tools));
  return render(LEARNED, { procedures, next: [], lessons: [] });
}

/** Renders advice in the same way, in at most 6,000 characters. */
export function renderAdvice(advice: Advice, tools: DeclaredTools): string | undefined {
  return joinParts(renderParts(toShowable(advice, tools), tools));
}

/** For advice from `toShowable`. */
export function renderParts(advice: Advice, tools: DeclaredTools): AdviceText {
  return {
    written: render(WRITTEN, describeAdvice(partOf(advice, 'written'), tools)),
    learned: render(LEARNED, describeAdvice(partOf(advice, 'learned'), tools)),
  };
}

export function joinParts({ written, learned }: AdviceText): string | undefined {
  return [written, learned].filter(Boolean).join('\n') || undefined;
}

/** The part of the advice that fits in a request, with only the arguments that tools declare. */
export function toShowable(advice: Advice, tools: DeclaredTools): Advice {
  const next = advice.next.map((step) => ({
    ...step,
    arguments: declaredAmong(step.arguments, step.tool, tools) ?? [],
  }));
  const described = describeAdvice({ ...advice, next }, tools);
  let room = ADVICE_CHARACTERS - FRAME_CHARACTERS;
  const fits = (item: unknown) => {
    const length = lengthOf(item);
    if (length > room) return false;
    room -= length;
    return true;
  };
  // In order of need: the best procedure may be a policy, and the others are alternatives.
  const best = advice.procedures.slice(0, 1).filter(() => fits(described.procedures[0]));
  const shown = {
    next: next.filter((_, index) => fits(described.next[index])),
    lessons: advice.lessons.filter((_, index) => fits(described.lessons[index])),
  };
  const others = advice.procedures.filter((_, at) => at > 0 && fits(described.procedures[at]));
  return { procedures: [...best, ...others], ...shown };
}

/** What a model may know of advice from `toShowable`, as plain data. */
export function describeAdvice({ procedures, next, lessons }: Advice, tools: DeclaredTools) {
  return {
    procedures: procedures.map((match) => shortened(describeProcedure(match, tools))),
    next: next.map(({ tool, stepName, arguments: names, confidence, runs }) => ({
      name: stepName,
      tool,
      arguments: names,
      confidence: Math.floor(confidence * 100) / 100,
      runs,
    })),
    lessons: lessons.map(({ tool, text }) => ({ tool, text })),
  };
}

function render(
  introduction: string,
  { procedures, next, lessons }: Record<keyof Advice, unknown[]>,
) {
  const parts = [
    { tag: 'procedures', items: procedures },
    { tag: 'next', items: next },
    { tag: 'lessons', items: lessons },
  ].filter(({ items }) => items.length > 0);
  if (parts.length === 0) return undefined;
  return [
    introduction,
    ...parts.flatMap(({ tag, items }) => [`<${tag}>`, ...items.map(toInertJson), `</${tag}>`]),
  ].join('\n');
}

/** With the line break or comma that follows it. */
const lengthOf = (item: unknown) => toInertJson(item).length + 1;

function shortened<Procedure extends { steps: unknown[] }>(procedure: Procedure) {
  if (lengthOf(procedure) <= PROCEDURE_CHARACTERS) return procedure;
  const { steps } = procedure;
  let length = lengthOf({ ...procedure, steps: [], stepsLeftOut: steps.length });
  const kept = steps.filter((step) => (length += lengthOf(step)) <= PROCEDURE_CHARACTERS);
  return { ...procedure, steps: kept, stepsLeftOut: steps.length - kept.length };
}

function describeProcedure({ reasonlet, evidence }: Match, tools: DeclaredTools) {
  const { authored, runs, successes, judgedRuns, recentRuns, recentFailures } = evidence;
  return {
    name: authored ? reasonlet.name : undefined,
    steps: describeSteps(reasonlet, tools, authored),
    evidence: { authored, runs, successes, judgedRuns, recentRuns, recentFailures },
  };
}

function describeSteps(reasonlet: Reasonlet, tools: DeclaredTools, authored: boolean) {
  const { graph } = reasonlet;
  const recentSteps = recentStepsOf(reasonlet);
  const numbers = new Map(graph.nodes.map(({ id }, index) => [id, index + 1]));
  return graph.nodes.map((node, index) => {
    const recent = recentSteps[index]!;
    const next = graph.edges
      .filter(({ from }) => from === node.id)
      .map(({ to, condition }) =>
        authored && condition ? { step: numbers.get(to), if: condition } : numbers.get(to),
      );
    return {
      step: numbers.get(node.id),
      type:
        node.type !== 'tool' && (authored || STEP_TYPES.includes(node.type))
          ? node.type
          : undefined,
      name: (authored ? node.name : undefined) ?? stepOf(node)?.stepName,
      tool: node.tool,
      arguments: argumentsOf(node, recent, tools),
      repeated: recent.repeated === undefined ? undefined : true,
      next: next.length > 0 ? next : undefined,
    };
  });
}

function argumentsOf({ tool, properties }: GraphNode, recent: RecentStep, tools: DeclaredTools) {
  const isKnown = Array.isArray(properties?.arguments) || Object.keys(recent.arguments).length > 0;
  if (tool === undefined || !isKnown) return undefined;
  return declaredAmong(Object.keys(recent.arguments), tool, tools);
}

function declaredAmong(names: string[], tool: string, tools: DeclaredTools) {
  return Object.hasOwn(tools, tool) ? tools[tool]!.filter((it) => names.includes(it)) : undefined;
}

/** One line of JSON in which no string can close a tag, start a line or hide characters. */
export function toInertJson(value: unknown): string {
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[<>＜＞﹤﹥\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character.split('').map(escape).join(''),
  );
}
