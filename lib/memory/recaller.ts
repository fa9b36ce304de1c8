import type * as z from 'zod';
import { Advisor } from '../advice/advisor.js';
import { MnemosyneException, unwrap } from '../model/result.js';
import type { Rule } from '../model/rule.js';
import type { SimilarityScale } from '../recall/calibration.js';
import { nearestCueFloor, withCutOffs } from '../recall/cut-off.js';
import { likenessOf } from '../recall/likeness.js';
import { neighboursOf } from '../recall/neighbours.js';
import type { Neighbour } from '../recall/neighbours.js';
import { outlooksOf } from '../recall/outlook.js';
import { onePerLineage, rank } from '../recall/rank.js';
import type { Ranking } from '../recall/rank.js';
import type { RankingOptions, Weights } from '../recall/ranking.options.js';
import type { Match } from '../recall/recall.types.js';
import { relevanceOf } from '../recall/relevance.js';
import type { EmbeddingOptions } from '../store/call-options.js';
import type { ReasonletStore } from '../store/reasonlet.store.js';
import type { Candidate } from '../store/store.types.js';
import type { Embeddings } from './embeddings.js';
import type { recallInput } from './memory.schemas.js';
import type { PortCaller } from './port-caller.js';
import { extractIntent } from './port-capture.pipeline.js';
import type { Ports } from './ports.js';

/** Fewer cost accuracy, and more only time. */
const NEAREST_CUES = 40;
/** Only some of a conversation's cues are of a like point in it. */
const NEAREST_CUES_FOR_ADVICE = 64;

type Query = z.output<typeof recallInput>;

/** What one read gave for a request. */
export interface Consultation {
  advisor: Advisor;
  rules: Rule[];
  /** What the advisor chooses from, with the cues of each lineage, nearest first. */
  weighed: Ranking & { lineages: Neighbour[][] };
}

/** From a question to ranked matches. */
export class Recaller {
  constructor(
    private readonly store: ReasonletStore,
    private readonly ports: Ports & { ranking: RankingOptions & Weights },
    private readonly caller: PortCaller,
    private readonly embeddings: Embeddings,
  ) {}

  async recall(query: Query, options?: EmbeddingOptions): Promise<Match[]> {
    const { search, scale } = await this.toSearch(query, NEAREST_CUES, options);
    const candidates = unwrap(await this.store.findCandidates(search, options));
    const { matches } = await this.weigh(query, candidates, scale, options?.signal);
    return onePerLineage(matches).slice(0, query.top);
  }

  /** Does the embedding and the read that all of a turn's advice and rules come from. */
  async consult(
    query: Query & { prefetch?: string[] },
    options?: EmbeddingOptions,
  ): Promise<Consultation> {
    const { search, scale } = await this.toSearch(query, NEAREST_CUES_FOR_ADVICE, options);
    const sources = await this.store.findAdviceSources(
      { ...search, prefetch: query.prefetch },
      options,
    );
    const { candidates, lessons, rules = [] } = unwrap(sources);
    const weighed = await this.weigh(query, candidates, scale, options?.signal);

    // What a selector did not choose is not advised either.
    const usable = this.ports.selector
      ? weighed.matches
      : candidates
          .flatMap(({ versions }) => outlooksOf(versions, this.ports.ranking))
          .flatMap(({ broken, version }) => (broken ? [] : version));
    const usableIds = new Set(usable.map(({ reasonlet }) => reasonlet.id));
    const { top, availableTools } = query;
    const advisor = new Advisor({ ...weighed, usableIds, lessons, rules, top, availableTools });
    return { advisor, rules, weighed };
  }

  private async toSearch(query: Query, cues: number, options: EmbeddingOptions | undefined) {
    const { scope, question, top, availableTools } = query;
    const [{ embedding, scale }, intent] = await Promise.all([
      this.embeddings.embedWithScale(question, options?.signal, options?.vectors),
      query.intent ?? this.intentOf(query, options?.signal),
    ]);
    const least = query.minSimilarity ?? this.ports.ranking.minSimilarity;
    const minSimilarity = nearestCueFloor(least, scale);
    const limit = Math.max(cues, 2 * top);
    return { search: { scope, embedding, intent, minSimilarity, availableTools, limit }, scale };
  }

  private async weigh(
    query: Query,
    candidates: Candidate[],
    scale: SimilarityScale,
    signal: AbortSignal | undefined,
  ) {
    const { ranking } = this.ports;
    const lineages = neighboursOf(candidates);
    const likeness = likenessOf(query.question, lineages, scale);
    const relevances = relevanceOf(query.question, lineages, likeness, scale);
    const matching = withCutOffs(relevances, scale, ranking.minSimilarity).filter(
      ({ score, cutOff }) => score.similarity >= (query.minSimilarity ?? cutOff),
    );
    const { matches, withheld } = rank(matching, ranking);
    return { lineages, likeness, withheld, matches: await this.select(query, matches, signal) };
  }

  private intentOf({ scope, question }: Query, signal: AbortSignal | undefined) {
    if (!this.ports.intentExtractor) return undefined;
    return this.caller.prefer('intentExtractor', signal, (options) =>
      extractIntent(this.ports, { scope, question }, options),
    );
  }

  private async select({ scope, question, top }: Query, candidates: Match[], signal?: AbortSignal) {
    const { selector } = this.ports;
    if (!selector || candidates.length === 0) return candidates;
    const offered = new Set(candidates.map(({ reasonlet }) => reasonlet.id));
    return this.caller.require('selector', signal, async (options) => {
      const chosen = await selector({ scope, question, top, candidates }, options);
      if (chosen.every(({ reasonlet }) => offered.has(reasonlet.id))) return chosen;
      throw new MnemosyneException('Validation', 'it must choose among its candidates');
    });
  }
}
