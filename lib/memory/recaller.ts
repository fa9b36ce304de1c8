import type * as z from 'zod';
import { MnemosyneException, unwrap } from '../model/result.js';
import type { CallOptions } from '../store/call-options.js';
import type { ReasonletStore } from '../store/reasonlet.store.js';
import type { CandidateQuery } from '../store/store.types.js';
import type { SimilarityScale } from './calibration.js';
import type { Embeddings } from './embeddings.js';
import type { recallInput } from './memory.schemas.js';
import type { Match } from './memory.types.js';
import type { PortCaller } from './port-caller.js';
import { extractIntent } from './port-capture.pipeline.js';
import type { Ports } from './ports.js';
import { flawlessTotal, onePerLineage, rank } from './ranking/rank.js';
import type { RankingOptions, Weights } from './ranking/ranking.options.js';
import { DEFAULT_MIN_RELEVANCE, nearestCueFloor } from './ranking/relevance.js';

/** Lineages beyond `top` that may overtake nearer ones on their record. */
const CONTENDERS = 5;
/** The most lineages that compete for one question. */
const CROWD = 100;

type Query = z.output<typeof recallInput>;

/** From a question to ranked matches. */
export class Recaller {
  constructor(
    private readonly store: ReasonletStore,
    private readonly ports: Ports & { ranking: RankingOptions & Weights },
    private readonly caller: PortCaller,
    private readonly embeddings: Embeddings,
  ) {}

  async recall(query: Query, options?: CallOptions): Promise<Match[]> {
    const { scope, question, top, availableTools } = query;
    const [{ embedding, scale }, intent] = await Promise.all([
      this.embeddings.embedWithScale(question, options?.signal),
      query.intent ?? this.intentOf(query, options?.signal),
    ]);
    const minSimilarity =
      query.minSimilarity ??
      this.ports.ranking.minSimilarity ??
      scale.toCosine(DEFAULT_MIN_RELEVANCE);

    const search = { scope, embedding, intent, minSimilarity, availableTools };
    const ranked = await this.rankNearest({ ...search, limit: top + CONTENDERS }, scale, options);
    return onePerLineage(await this.select(query, ranked, options?.signal)).slice(0, top);
  }

  private async rankNearest(
    search: CandidateQuery,
    scale: SimilarityScale,
    options: CallOptions | undefined,
  ): Promise<Match[]> {
    const { ranking } = this.ports;
    const { minSimilarity, limit } = search;
    const widened = { ...search, minSimilarity: nearestCueFloor(minSimilarity, scale) };
    const candidates = unwrap(await this.store.findCandidates(widened, options));
    const ranked = rank(candidates, scale, ranking).filter(
      ({ score }) => score.similarity >= minSimilarity,
    );

    // When the nearest lineages are tied or failing, the best may be the next one beyond them.
    const last = candidates[limit - 1];
    const cutShort =
      last !== undefined &&
      last.similarities[0]! >= minSimilarity &&
      flawlessTotal(last, scale, ranking) > ranked[0]!.score.total;
    if (!cutShort || limit === CROWD) return ranked;
    return this.rankNearest({ ...search, limit: CROWD }, scale, options);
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
