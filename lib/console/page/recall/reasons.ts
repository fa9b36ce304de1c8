// Why a procedure stands where it does, in words that can be checked against the page.
import type { Offered, Ranked, Recalled, WithheldVersion } from '../../protocol.js';
import type { Wire } from '../api.js';
import { count } from '../format.js';

/** From this `fit` on, a match is called close. */
const CLOSE_FIT = 0.7;
/** A record that costs less than this seldom changes the order. */
const NOTABLE_RISK = 0.03;

const list = new Intl.ListFormat('en');

const recordOf = ({ evidence: { runs, successes } }: Wire<Ranked>) =>
  `${successes.toLocaleString('en')} of ${count(runs, 'run')}`;

const isDefinition = ({ evidence, definitionKey }: Wire<Ranked>) =>
  evidence.authored || definitionKey !== undefined;

function fitOf({ score: { fit } }: Wire<Ranked>): string {
  if (fit === 1) return 'It knows this very request.';
  return `It knows requests that are ${fit >= CLOSE_FIT ? 'much' : 'somewhat'} like this one.`;
}

function placeOf(match: Wire<Ranked>, ahead: Wire<Ranked> | undefined): string | undefined {
  if (!ahead || ahead.score.total < match.score.total) return undefined;
  return ahead.score.relevance > match.score.relevance
    ? 'The procedure above suits this request better.'
    : 'It suits this request no less than the procedure above, which has the stronger record.';
}

function riskOf({ score, evidence }: Wire<Ranked>): string | undefined {
  if (evidence.unconfirmed) {
    return 'Only one person has run it, so it counts for less beside one that others have run.';
  }
  const isNotable = score.reliability <= -NOTABLE_RISK && evidence.runs > evidence.successes;
  return isNotable ? 'Its failures count against it.' : undefined;
}

function versionOf({ rival, ...match }: Wire<Offered>): string | undefined {
  if (!rival) return undefined;
  const other = `version ${rival.version}, which worked in ${recordOf(rival)}`;
  if (rival.score.total > match.score.total) {
    return `Similar runs took this version’s steps, so the model gets it and not ${other}.`;
  }
  if (match.evidence.onTrial) return `It is on trial ahead of ${other} but has begun to fail.`;
  return `It has proven ${match.score.total > rival.score.total ? 'more than' : 'as much as'} ${other}.`;
}

function adviceOf(match: Wire<Offered>, { matches, withheld }: Wire<Recalled>): string | undefined {
  if (match.advised) {
    if (match.missingTools.length === 0) return undefined;
    return `The model gets it without the branches that need ${list.format(match.missingTools)}.`;
  }
  const lackingTools = withheld.filter(({ reason }) => reason === 'missingTools');
  if ([...matches, ...lackingTools].some(isDefinition)) {
    return 'The model does not get it, since a definition suits this request.';
  }
  return 'The model does not get it, since too few similar runs went on this way from here.';
}

export function reasonsFor(match: Wire<Offered>, recalled: Wire<Recalled>): string[] {
  const { matches } = recalled;
  const ahead = matches[matches.indexOf(match) - 1];
  return [
    fitOf(match),
    riskOf(match),
    placeOf(match, ahead),
    versionOf(match),
    adviceOf(match, recalled),
  ].filter((reason) => reason !== undefined);
}

export function reasonToWithhold({ reason, missingTools }: Wire<WithheldVersion>): string {
  switch (reason) {
    case 'broken':
      return 'It has failed so often that it counts as broken. Successful runs of the same steps bring it back.';
    case 'besideBroken':
      return 'A broken procedure suits this request better, so the agent is left to work afresh.';
    case 'shortcut':
      return 'It skips steps of a definition that suits this request too.';
    case 'missingTools':
      return `It needs ${list.format(missingTools)}, which the available tools do not include.`;
  }
}
