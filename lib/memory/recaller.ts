import type * as z from 'zod';
import { MnemosyneException, unwrap } from '../model/result.js';
import type { CallOptions } from '../store/call-options.js';
import type { ReasonletStore } from '../store/reasonlet.store.js';
import type { Embeddings } from './embeddings.js';
import type { recallInput } from './memory.schemas.js';
import type { Match } from './memory.types.js';
import type { PortCaller } from './port-caller.js';
import { extractIntent } from './port-capture.pipeline.js';
import type { Ports } from './ports.js';
import { onePerLineage, rank } from './ranking/rank.js';
import type { RankingOptions, Weights } from './ranking/ranking.options.js';
import { DEFAULT_MIN_RELEVANCE, nearestCueFloor } from './ranking/relevance.js';

/** Lineages beyond `top` that may overtake nearer ones on their record. */
const CONTENDERS = 7;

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
    const { ranking } = this.ports;
    const [{ embedding, scale }, intent] = await Promise.all([
      this.embeddings.embedWithScale(question, options?.signal),
      query.intent ?? this.intentOf(query, options?.signal),
    ]);

    const minSimilarity =
      query.minSimilarity ?? ranking.minSimilarity ?? scale.toCosine(DEFAULT_MIN_RELEVANCE);
    const search = { scope, embedding, intent, availableTools, limit: top + CONTENDERS };
    const candidates = await this.store.findCandidates(
      { ...search, minSimilarity: nearestCueFloor(minSimilarity, scale) },
      options,
    );
    const ranked = rank(unwrap(candidates), scale, ranking).filter(
      ({ score }) => score.similarity >= minSimilarity,
    );
    return onePerLineage(await this.select(query, ranked, options?.signal)).slice(0, top);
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
