import type * as z from 'zod';
import { attempt, MnemosyneException, unwrap } from '../../../model/result.js';
import type { MnemosyneError } from '../../../model/result.js';
import { lockTable, requireCoordinator } from '../../citus/cluster.js';
import { sketchOf } from '../../search/sketch.js';
import { inspect } from '../inspect.js';
import { callForAnyModel, requireAllRows } from '../maintenance.js';
import type { Maintenance } from '../maintenance.js';
import { retryConflicts } from '../retry.js';
import * as batches from './batches.js';
import * as generations from './generations.js';
import type {
  reembedInput,
  ReembedProgress,
  ReembedReport,
  ReembedTools,
} from './reembed.types.js';
import { countStaleRoutine, deleteStaleRoutine } from './stale-vectors.js';
import type { Deletion } from './stale-vectors.js';

const DELETE_BATCH = 500;
/** What a pause allows for the database's part in one batch. */
const PAUSE_MARGIN_MS = 10_000;

const NOT_SWITCHED =
  'the old model still serves, because a long transaction kept the switch waiting: ' +
  'run reembed again, with a longer lock time-out if need be';
const NOT_CLEANED = 'a long transaction holds some vectors of the old model: run reembed again';

/** One run of `reembed`. What is left to do is always read from the database, so any run resumes. */
export class Reembedding {
  private readonly report: ReembedReport = { embedded: 0, deleted: 0, switched: false };
  private readonly pauseMs: number;
  private target = 0;
  private paused = false;

  constructor(
    private readonly maintenance: Maintenance,
    private readonly tools: ReembedTools,
    private readonly input: z.output<typeof reembedInput>,
  ) {
    this.pauseMs = tools.embedderTimeoutMs + PAUSE_MARGIN_MS;
  }

  async run(): Promise<ReembedReport> {
    const { embedder, dimensions, switchOver } = this.input;
    const { signal } = this.maintenance;
    const database = await this.maintenance.transaction(inspect);
    requireAllRows(database);
    requireCoordinator(database.citus);
    // First, so that a mistyped run does not take over from hours of work.
    await this.embed(['Does this model answer?']);
    const wanted = { newModel: embedder.model, newDimensions: dimensions };
    const begun = await this.maintenance.call(generations.beginRoutine, wanted);
    this.target = begun.target;
    this.report.switched = begun.isCurrent;

    await this.catchUp();
    if (switchOver && !this.report.switched) {
      await retryConflicts(NOT_SWITCHED, signal, () => this.switchOver());
      this.report.switched = true;
    }
    await retryConflicts(NOT_CLEANED, signal, () => this.deleteStaleVectors());
    return this.report;
  }

  /**
   * Embeds cues in passes, until the rest fits one batch or new cues arrive as fast as they are
   * embedded.
   */
  private async catchUp(): Promise<void> {
    for (let before = Infinity; ;) {
      const lacking = await this.embedLackingCues();
      if (lacking <= this.input.batchSize || lacking >= before) return;
      before = lacking;
    }
  }

  /** One pass over the cues. Gives how many lacked a vector when it began. */
  private async embedLackingCues(): Promise<number> {
    const { maintenance, target, report, pauseMs } = this;
    const lacking = await maintenance.call(generations.countLackingRoutine, { target });
    const total = report.embedded + lacking;
    if (lacking > 0) await this.reportProgress('embedding', report.embedded, total);

    // Stopping at the count keeps a pass from following fast writers for ever.
    let after: batches.CueKey = batches.FIRST_KEY;
    while (report.embedded < total) {
      const page = { target, after, size: this.input.batchSize };
      const cues = await maintenance.call(batches.readLackingRoutine, page);
      if (cues.length === 0) break;
      if (this.paused) await maintenance.call(generations.resetPauseRoutine, { target, pauseMs });

      const embeddings = await this.embedCues(cues);
      const keys = cues.map(({ key }) => key);
      const batch = { target, keys, embeddings, sketches: embeddings.map(sketchOf) };
      report.embedded += await maintenance.call(batches.storeVectorsRoutine, batch);
      after = keys.at(-1)!;
      await this.reportProgress('embedding', report.embedded, Math.max(total, report.embedded));
    }
    return lacking;
  }

  private async switchOver(): Promise<void> {
    if (await this.trySwitch()) return;
    this.paused = true;
    try {
      await this.embedLackingCues();
      if (!(await this.trySwitch())) throw new MnemosyneException('Conflict', NOT_SWITCHED);
    } catch (error) {
      // If this fails too, the pause runs out.
      const resume = { target: this.target, pauseMs: 0 };
      await attempt(() =>
        this.maintenance.withSignal(undefined).call(generations.resetPauseRoutine, resume),
      );
      throw error;
    } finally {
      this.paused = false;
    }
  }

  /** Every routine reads `settings`, so this lock waits for calls in progress and holds off others. */
  private async trySwitch(): Promise<boolean> {
    const { target, pauseMs, report } = this;
    await this.reportProgress('switching', report.embedded, report.embedded);
    return this.maintenance.transaction(async (session) => {
      await lockTable(session, 'mnemosyne.settings', this.input.lockTimeoutMs);
      return await callForAnyModel(session, generations.switchRoutine, { target, pauseMs });
    });
  }

  private async deleteStaleVectors(): Promise<void> {
    const { maintenance, report } = this;
    const countStale = () => maintenance.call(countStaleRoutine, {});
    const total = report.deleted + (await countStale());
    if (total === report.deleted) return;

    for (let after: object | null = batches.FIRST_KEY; after;) {
      await this.reportProgress('cleaning', report.deleted, total);
      const batch: Deletion = await maintenance.call(deleteStaleRoutine, {
        after,
        size: DELETE_BATCH,
      });
      report.deleted += batch.deleted;
      after = batch.last;
    }
    if ((await countStale()) > 0) throw new MnemosyneException('Conflict', NOT_CLEANED);
  }

  /** A provider does not say which text of a batch it refused, so each is then sent by itself. */
  private async embedCues(cues: batches.LackingCue[]): Promise<Float32Array[]> {
    const texts = await Promise.all(cues.map((cue) => this.textOf(cue)));
    const batch = await attempt(() => this.embed(texts));
    if (batch.ok || !batch.error.detail?.permanent) return unwrap(batch);
    if (cues.length === 1) throw errorAbout(cues[0]!, batch.error);

    const embeddings: Float32Array[] = [];
    for (const cue of cues) embeddings.push(...(await this.embedCues([cue])));
    return embeddings;
  }

  private async textOf(cue: batches.LackingCue): Promise<string> {
    const owner = { scope: cue.key.scope, subjectId: cue.subjectId };
    const opened = await attempt(() => this.tools.payloads.open(cue.question, owner));
    if (opened.ok) return opened.value as string;
    throw errorAbout(cue, opened.error);
  }

  private embed(texts: string[]): Promise<Float32Array[]> {
    const { embedder, dimensions, batchSize } = this.input;
    return this.tools
      .embeddingsOf(embedder, dimensions)
      .embed(texts, this.maintenance.signal, batchSize);
  }

  private async reportProgress(
    phase: ReembedProgress['phase'],
    done: number,
    total: number,
  ): Promise<void> {
    await this.input.onProgress?.({ phase, done, total });
  }
}

function errorAbout({ key }: batches.LackingCue, { code, message, detail }: MnemosyneError) {
  const row = `a cue of procedure ${key.reasonlet_id} (id ${key.cue_id} in mnemosyne.cues)`;
  return new MnemosyneException(code, `${row}: ${message}`, detail);
}
