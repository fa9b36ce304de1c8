import type { Advice, AdviseInput } from '../advice/advice.types.js';
import { progressOf } from '../advice/progress.js';
import { effectiveVerdict } from '../model/execution.js';
import { check } from '../model/fields.js';
import { NO_STEPS } from '../model/playbook.js';
import { unwrap } from '../model/result.js';
import type { Result } from '../model/result.js';
import { withoutSecrets } from '../privacy/redact.js';
import type { Match, RecallInput } from '../recall/recall.types.js';
import { withStartTime } from '../store/call-options.js';
import type { CallOptions, CaptureOptions, EmbeddingOptions } from '../store/call-options.js';
import type { CapturePipeline } from '../store/capture-pipeline.js';
import type { AddLessonInput } from '../store/lessons.types.js';
import { perform } from '../store/perform.js';
import type { ApplyReport } from '../store/playbook.types.js';
import type { ReasonletStore } from '../store/reasonlet.store.js';
import type { AddCheckInput } from '../store/rules.types.js';
import type * as Store from '../store/store.types.js';
import type { DecisionInput } from '../store/supervision.types.js';
import type { Embeddings } from './embeddings.js';
import * as schemas from './memory.schemas.js';
import type * as Memory from './memory.types.js';
import { applyFolder, pullFolder } from './playbook-folders.js';
import type { Recaller } from './recaller.js';

/** What agents call. It takes text, and guards, embeds, judges and ranks over the store. */
export class ReasonletMemory {
  constructor(
    private readonly store: ReasonletStore,
    private readonly pipeline: CapturePipeline,
    private readonly recaller: Recaller,
    private readonly embeddings: Embeddings,
  ) {}

  /** The procedures most likely to work for this question, best first. */
  recall(input: RecallInput, options?: EmbeddingOptions): Promise<Result<Match[]>> {
    return perform('memory.recall', options, () =>
      this.recaller.recall(withoutSecrets(check(schemas.recallInput, input)), options),
    );
  }

  /** What to tell a model before its next call, given the request and the calls so far. */
  advise(input: AdviseInput, options?: EmbeddingOptions): Promise<Result<Advice>> {
    return perform('memory.advise', options, async () => {
      const { steps, ...query } = check(schemas.adviseInput, input);
      const { advisor } = await this.recaller.consult(withoutSecrets(query), options);
      return advisor.advise(progressOf(steps));
    });
  }

  /** Records a run with the steps it took. */
  remember(
    input: Memory.MemoryRememberInput,
    callOptions?: CaptureOptions,
  ): Promise<Result<Memory.Judged<Store.RememberReceipt>>> {
    const timed = withStartTime(callOptions);
    return perform('memory.remember', timed, async () => {
      const { answer, ...capture } = check(schemas.rememberInput, input);
      this.embeddings.requireEmbedder();
      const { options, ...prepared } = await this.pipeline.prepare({ ...capture, answer }, timed);
      const run = { ...capture, ...prepared } as Store.RememberInput;
      return withVerdict(run, await this.store.remember(run, options));
    });
  }

  /** Records a run of a known procedure. With `question`, a success teaches that phrasing. */
  recordExecution(
    input: Memory.MemoryRecordExecutionInput,
    callOptions?: CaptureOptions,
  ): Promise<Result<Memory.Judged<Store.RunReceipt>>> {
    const timed = withStartTime(callOptions);
    return perform('memory.recordExecution', timed, async () => {
      const { answer, ...capture } = check(schemas.recordExecutionInput, input);
      if (capture.question) this.embeddings.requireEmbedder();
      const { options, ...prepared } = await this.pipeline.prepare({ ...capture, answer }, timed);
      const run = { ...capture, ...prepared };
      return withVerdict(run, await this.store.recordExecution(run, options));
    });
  }

  /** Installs a procedure that people wrote. Safe to call at every boot. */
  define(
    input: Memory.MemoryDefineInput,
    options?: CallOptions,
  ): Promise<Result<Store.DefineReceipt>> {
    return perform('memory.define', options, async () => {
      const { questions, graph = NO_STEPS, ...definition } = check(schemas.defineInput, input);
      const distinct = [...new Set(questions)];
      const vectors = await this.embeddings.embed(distinct, options?.signal);
      const cues = distinct.map((question, index) => ({ question, embedding: vectors[index]! }));
      return unwrap(await this.store.define({ ...definition, graph, cues }, options));
    });
  }

  /** Adds a check that a person wrote, which holds a call until it is met. */
  addCheck(input: AddCheckInput, options?: CallOptions): Promise<Result<{ ruleId: string }>> {
    return this.store.addCheck(input, options);
  }

  /** Writes the scope's definitions, people's lessons and rules to a playbook folder. */
  pull(input: Memory.PullInput, options?: CallOptions): Promise<Result<Memory.PullReport>> {
    return perform('memory.pull', options, () =>
      pullFolder(this.store, check(schemas.pullInput, input), options),
    );
  }

  /** Brings the scope in line with a playbook folder, whole or not at all. Safe to call at every boot. */
  apply(input: Memory.ApplyInput, options?: CallOptions): Promise<Result<ApplyReport>> {
    return perform('memory.apply', options, () =>
      applyFolder(this.store, this.embeddings, check(schemas.applyInput, input), options),
    );
  }

  /** Adds a lesson that a person wrote, which is shown at once. */
  addLesson(input: AddLessonInput, options?: CallOptions): Promise<Result<{ lessonId: string }>> {
    return this.store.addLesson(input, options);
  }

  recordFeedback(input: Store.FeedbackInput, options?: CallOptions): Promise<Result<void>> {
    return this.store.recordFeedback(input, options);
  }

  approve(input: DecisionInput, options?: CallOptions): Promise<Result<void>> {
    return this.store.approve(input, options);
  }

  reject(input: DecisionInput, options?: CallOptions): Promise<Result<void>> {
    return this.store.reject(input, options);
  }

  retire(input: DecisionInput, options?: CallOptions): Promise<Result<void>> {
    return this.store.retire(input, options);
  }

  eraseScope(input: Store.ScopeRef, options?: CallOptions): Promise<Result<Store.EraseReport>> {
    return this.store.eraseScope(input, options);
  }

  eraseSubject(input: Store.SubjectRef, options?: CallOptions): Promise<Result<Store.EraseReport>> {
    return this.store.eraseSubject(input, options);
  }
}

/** Goes by the stored evaluation, which after a repeated key is the first call's. */
function withVerdict<Receipt extends Store.RunReceipt>(
  { outcome }: Pick<Store.RememberInput, 'outcome'>,
  result: Result<Receipt>,
): Memory.Judged<Receipt> {
  const receipt = unwrap(result);
  return { ...receipt, verdict: effectiveVerdict(outcome, receipt.evaluation) };
}
