import type { Advice } from '../advice/advice.types.js';
import { progressOf } from '../advice/progress.js';
import { adviseInput } from '../memory/memory.schemas.js';
import type { Consultation, Recaller } from '../memory/recaller.js';
import { check } from '../model/fields.js';
import { toolsOf } from '../model/graph.js';
import { withoutSecrets } from '../privacy/redact.js';
import { onePerLineage } from '../recall/rank.js';
import type { Match } from '../recall/recall.types.js';
import { adviceText } from './advice-text.js';
import type { Input, Offered, Ranked, Recalled, WithheldVersion } from './protocol.js';
import { summary } from './summary.js';

const NEAR_MISSES = 3;
const WITHHELD_LISTED = 5;

type Weighed = Consultation['weighed'];

/** Gives the advice and the ranking from one read, so that they cannot disagree. */
export async function explainRecall(
  recaller: Recaller,
  input: Input<'recall'>,
  mayReadQuestions: boolean,
): Promise<Recalled> {
  const { steps, ...query } = withoutSecrets(check(adviseInput, input));
  const explain = ({ weighed }: Consultation) =>
    new Explanation(weighed, query.availableTools, mayReadQuestions);

  const consultation = await recaller.consult(query);
  const advice = await consultation.advisor.advise(progressOf(steps));
  const explanation = explain(consultation);
  const matches = explanation.offered(advice, query.top);
  const withheld = explanation.withheld(advice);
  const nearest =
    matches.length + withheld.length === 0
      ? explain(await recaller.consult({ ...query, minSimilarity: -1 })).nearest()
      : [];

  const procedures = advice.procedures.map(({ reasonlet }) => summary(reasonlet));
  return {
    advice: { ...advice, procedures, text: adviceText(advice) },
    matches,
    withheld,
    nearest,
  };
}

const isAdvised = ({ procedures }: Advice, { reasonlet }: Match) =>
  procedures.some((advised) => advised.reasonlet.id === reasonlet.id);

const closestFirst = (a: Ranked, b: Ranked) => b.score.similarity - a.score.similarity;

/** Sorts the versions that were weighed into what the page lists. */
class Explanation {
  constructor(
    private readonly weighed: Weighed,
    private readonly availableTools: string[] | undefined,
    private readonly mayReadQuestions: boolean,
  ) {}

  /** The `top` lineages and any other that is advised, each by the version that the model gets. */
  offered(advice: Advice, top: number): Offered[] {
    const usable = this.weighed.matches.filter((match) => !this.isUnusable(match, advice));
    return onePerLineage(usable).flatMap((best, place) => {
      const versions = usable.filter((it) => it.reasonlet.lineageId === best.reasonlet.lineageId);
      const advised = versions.find((version) => isAdvised(advice, version));
      if (place >= top && !advised) return [];

      const shown = advised ?? best;
      const rival = versions.find((version) => version !== shown);
      return { ...this.ranked(shown), advised: !!advised, rival: rival && this.ranked(rival) };
    });
  }

  withheld(advice: Advice): WithheldVersion[] {
    const lackingTools = this.weighed.matches
      .filter((match) => this.isUnusable(match, advice))
      .map((match) => ({ match, reason: 'missingTools' as const }));
    return [...this.weighed.withheld, ...lackingTools]
      .map(({ match, reason }) => ({ ...this.ranked(match), reason }))
      .sort(closestFirst)
      .slice(0, WITHHELD_LISTED);
  }

  nearest(): Ranked[] {
    const lineages = onePerLineage(this.weighed.matches).map((match) => this.ranked(match));
    return lineages.sort(closestFirst).slice(0, NEAR_MISSES);
  }

  /** A definition that lacks a tool is still advised, if one of its branches needs none. */
  private isUnusable(match: Match, advice: Advice): boolean {
    return this.missingTools(match).length > 0 && !isAdvised(advice, match);
  }

  private missingTools({ reasonlet }: Match): string[] {
    return toolsOf(reasonlet.graph).filter((tool) => this.availableTools?.includes(tool) === false);
  }

  private ranked(match: Match): Ranked {
    const { reasonlet, score, evidence } = match;
    const [nearestCue] =
      this.weighed.lineages.find(([cue]) =>
        cue!.candidate.versions.some((version) => version.reasonlet.id === reasonlet.id),
      ) ?? [];
    return {
      ...summary(reasonlet),
      score,
      evidence,
      missingTools: this.missingTools(match),
      nearestQuestion: this.mayReadQuestions ? nearestCue?.question : undefined,
    };
  }
}
