import type { ArgumentSource } from '../../model/argument-source.js';
import type { PrefetchSpec, RuleEvidence } from '../../model/rule.js';
import { seemsReadOnly } from './read-only.js';
import { describeShape } from './tokens.js';

export function describePrefetch(rule: PrefetchSpec & { evidence?: RuleEvidence }): string {
  const given = Object.entries(rule.arguments).map(([name, from]) => `${name} ${describe(from)}`);
  const awaited = (rule.after ?? []).map((tools) => tools.join(' or '));
  const { runs, possible } = { ...rule.evidence };
  return [
    `Looks up ${rule.tool}`,
    given.length > 0 ? ` with ${given.join(', and ')}.` : '.',
    awaited.length > 0 ? ` It waits for ${awaited.join(', and for ')}.` : '',
    typeof runs === 'number' && typeof possible === 'number'
      ? ` The agent made this call in ${runs} of the ${possible} recent runs that could.`
      : '',
    // Rules are learned for every tool, so one on a refund must not read as if memory made refunds.
    seemsReadOnly(rule.tool)
      ? ''
      : ' It fires only if prefetch lists this tool, which must only read.',
  ].join('');
}

function describe(source: ArgumentSource): string {
  switch (source.from) {
    case 'result':
      return `from ${source.path && `${source.path} in `}the result of ${source.tool}`;
    case 'call':
      return `from the ${source.argument} that ${source.tool} was given`;
    case 'constant':
      return `set to ${JSON.stringify(source.value)}`;
    default:
      return `from ${describeShape(source.shape)} in the ${source.from}'s message`;
  }
}
