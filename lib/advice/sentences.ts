import type { AdvisedLesson, AdvisedStep } from './advice.types.js';
import type { DescribedProcedure, DescribedStep } from './describe.js';

/** What could make a tag, start a line or hide text. A comparison such as `a <= 5` can stay. */
const ACTIVE = /(?<! )[<>]|[<>](?!=? [^\s/])|[＜＞﹤﹥\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** It must hold before and after the answer: memory cannot tell one, and its text stays in a history. */
const WAITED_FOR_USER =
  "From this point, they went on only with the user's answer. " +
  'If this user has answered already, go by that answer, and do not ask again.';

/** Makes a line harmless in a prompt, by JSON's escapes. */
export function toInert(line: string): string {
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return line.replace(ACTIVE, (character) => character.split('').map(escape).join(''));
}

const quoted = (text: string) => JSON.stringify(text);

function callOf({ tool, name, arguments: names = [] }: Partial<DescribedStep>): string {
  const call = names.length > 0 ? `${tool}(${names.join(', ')})` : tool!;
  return name === undefined ? call : `${call} for ${quoted(name)}`;
}

const actionOf = (step: DescribedStep) =>
  `${callOf(step)}${step.repeated ? ' (as often as needed)' : ''}`;

export function stepLine(described: DescribedStep): string {
  const { step, type = 'step', name, tool, next = [] } = described;
  const action =
    tool === undefined
      ? `${type}${name === undefined ? '' : `: ${quoted(name)}`}`
      : `Call ${actionOf(described)}`;
  // Without their conditions, the branches must not read as steps to take one after the other.
  if (next.length > 1 && next.every((way) => typeof way === 'number')) {
    return `${step}. ${action}. Then go to step ${next.join(' or ')}.`;
  }
  const ways = next.map((way) => {
    const { step: to, if: condition } =
      typeof way === 'number' ? { step: way, if: undefined } : way;
    const lead = condition === undefined ? 'Then' : `If ${quoted(condition)},`;
    return to === undefined ? `${lead} you lack a tool to go on.` : `${lead} go to step ${to}.`;
  });
  return [`${step}. ${action}.`, ...(ways.length > 0 ? ways : ['That is the end.'])].join(' ');
}

function stepLines({ steps, stepsLeftOut }: DescribedProcedure): string[] {
  return [...steps.map(stepLine), ...(stepsLeftOut ? ['More steps follow, left out here.'] : [])];
}

export function definitionLines(procedure: DescribedProcedure): string[] {
  const { name } = procedure;
  return [`The procedure${name === undefined ? '' : ` ${quoted(name)}`}:`, ...stepLines(procedure)];
}

export function learnedProcedureLines(procedure: DescribedProcedure): string[] {
  const { steps, waitedForUser } = procedure;
  const lead = 'Similar runs took these steps, and may have asked the user in between:';
  const isPlainChain = steps.every(
    ({ step, tool, next = [] }) =>
      tool !== undefined && next.length <= 1 && next[0] === steps[step]?.step,
  );
  return [
    ...(isPlainChain
      ? [`${lead} ${steps.map(actionOf).join(', then ')}.`]
      : [lead, ...stepLines(procedure)]),
    ...(waitedForUser ? [WAITED_FOR_USER] : []),
  ];
}

export function nextLines(next: AdvisedStep[]): string[] {
  const [likeliest, ...others] = next.map((step) => callOf({ ...step, name: step.stepName }));
  if (likeliest === undefined) return [];
  return others.length === 0
    ? [`At this point, similar runs called ${likeliest}.`]
    : [
        `At this point, similar runs parted ways: most called ${likeliest}, and others ` +
          `${others.join(' or ')}. This run's results decide which is right.`,
      ];
}

export function lessonLine({ tool, text }: Pick<AdvisedLesson, 'tool' | 'text'>): string {
  const about = tool === undefined || text.startsWith(`${tool} `) ? '' : `On ${tool}: `;
  return `- ${about}${text.replace(/\s+/g, ' ')}`;
}
