import { open } from 'node:fs/promises';
import type { FileHandle } from 'node:fs/promises';
import * as z from 'zod';
import type { AgentContext } from '../agent/agent.context.js';
import { codeOf } from '../agent/agent.monitor.js';
import type { Job } from '../agent/capture/capture.queue.js';
import { reasonToSkip, screen } from '../agent/capture/finish-run.js';
import { evaluationSchema } from '../model/execution.js';
import { parseJson } from '../model/json.js';
import { MnemosyneException } from '../model/result.js';
import type { Capture } from '../store/capture-pipeline.js';
import { admitConversation, allInOrder, failureAt } from './log-learner.js';
import type { Skip } from './log-tally.js';
import type { LoggedConversation } from './logged-conversation.js';
import type { Judged, Verdicts } from './read-log.js';

const CONCURRENT_CALLS = 8;

type Conversation = Omit<LoggedConversation, 'success'> & { success?: boolean };

export interface JudgeOptions {
  scope: string;
  /** Reads the log from its start. */
  read: () => AsyncIterable<Conversation>;
  /** Where each verdict is kept as soon as it is given. */
  file: string;
  /** Called before the first call of the evaluator. */
  onCounted: (calls: number) => void;
  onProgress: (progress: { done: number; total: number }) => void;
}

const keptVerdict = z.object({ digest: z.string(), verdict: evaluationSchema.nullable() });

/** Asks the evaluator about each conversation that has no verdict, and could be learned. */
export async function judgeLog(context: AgentContext, options: JudgeOptions): Promise<Verdicts> {
  const file = await open(options.file, 'a+', 0o600).catch(({ message }: Error) => {
    throw new MnemosyneException('Validation', `--judge cannot keep its verdicts: ${message}`);
  });
  try {
    const judge = new LogJudge(context, options.scope, file);
    await judge.readKept();
    const pending = new Set<string>();
    for await (const conversation of options.read()) {
      if (await judge.toCapture(conversation)) pending.add(conversation.digest);
    }
    const progress = { done: 0, total: pending.size };
    options.onCounted(progress.total);

    const batch: Conversation[] = [];
    const judgeBatch = async () => {
      progress.done += (await allInOrder(batch.splice(0).map((it) => judge.ask(it)))).length;
      options.onProgress(progress);
    };
    for await (const conversation of pending.size > 0 ? options.read() : []) {
      if (pending.delete(conversation.digest)) batch.push(conversation);
      if (batch.length === CONCURRENT_CALLS) await judgeBatch();
    }
    if (batch.length > 0) await judgeBatch();
    return judge.verdicts;
  } finally {
    await file.close();
  }
}

class LogJudge {
  readonly verdicts = new Map<string, Judged>();
  private readonly job: Job;

  constructor(
    private readonly context: AgentContext,
    private readonly scope: string,
    private readonly file: FileHandle,
  ) {
    this.job = context.queue.newJob();
  }

  /** A line that a crash cut off is passed over. */
  async readKept(): Promise<void> {
    const text = await this.file.readFile('utf8');
    for (const line of text.split('\n')) {
      const { data } = keptVerdict.safeParse(parseJson(line));
      if (data) this.verdicts.set(data.digest, data.verdict ?? 'noVerdict');
    }
    if (/[^\n]$/.test(text)) await this.file.appendFile('\n');
  }

  /** What the evaluator is to see, after the guard. Gives `undefined` if it need not be asked. */
  async toCapture(conversation: Conversation): Promise<Capture | undefined> {
    const { context, job, scope, verdicts } = this;
    const { digest, success, flaw, turns, place } = conversation;
    if (success !== undefined || flaw || verdicts.has(digest)) return undefined;
    const skip = (reason: Skip | 'noCalls') => void verdicts.set(digest, reason);

    const run = await admitConversation(context, job, { ...conversation, scope, success: true });
    if (typeof run === 'string') return skip(run);
    if (reasonToSkip(run)) return skip('noCalls');
    const answer = turns.slice(run.erasedTurns).findLast((turn) => turn.answer)?.answer;
    const ended = { ...run, ending: { ...run.ending, answer }, unadvised: [] };
    try {
      return (await screen(context, job, ended)).capture;
    } catch (error) {
      if (codeOf(error) === 'Blocked') return skip('blocked');
      throw failureAt(place, error);
    }
  }

  async ask(conversation: Conversation): Promise<void> {
    const { digest, place } = conversation;
    const capture = await this.toCapture(conversation);
    if (!capture) return;
    const verdict = await this.job
      .retry((options) =>
        this.context.pipeline.evaluate(capture, { ...options, evaluator: 'require' }),
      )
      .catch((error: unknown) => {
        // The evaluator abstained, which was paid for too.
        if (codeOf(error) === 'InvalidState') return undefined;
        throw failureAt(place, error);
      });
    this.verdicts.set(digest, verdict ?? 'noVerdict');
    await this.file.appendFile(`${JSON.stringify({ digest, verdict: verdict ?? null })}\n`);
  }
}
