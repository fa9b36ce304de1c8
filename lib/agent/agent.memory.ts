import { Inject, Injectable } from '@nestjs/common';
import type {
  BeforeApplicationShutdown,
  OnApplicationShutdown,
  OnModuleInit,
} from '@nestjs/common';
import { check } from '../model/fields.js';
import { MnemosyneBinding } from '../module/mnemosyne.binding.js';
import { toConversation } from '../transcript/formats/conversation.js';
import { schemasIn, toolsCalledIn } from '../transcript/formats/tool-definitions.js';
import type { AgentSettings } from './agent-memory.options.js';
import { createAgentContext } from './agent.context.js';
import type { AgentContext } from './agent.context.js';
import { AgentMonitor } from './agent.monitor.js';
import { AgentRun } from './agent.run.js';
import { finishTaskInput, learnInput, runInput } from './agent.schemas.js';
import type {
  AgentMemoryStats,
  CaptureReport,
  FinishTaskInput,
  LearnInput,
  RunInput,
} from './agent.types.js';
import { CaptureQueue } from './capture/capture.queue.js';
import { finishRun } from './capture/finish-run.js';
import { cleanUpOptions } from './capture/lease.js';
import { admitLog } from './capture/recorded-run.js';
import { skipped, withErasedTurns } from './capture/reports.js';
import { Task } from './capture/task.js';
import { VerdictSweeper } from './capture/verdict.sweeper.js';

export const AGENT_SETTINGS = Symbol('AgentSettings');

/** Recalls before an agent's call and captures after it, without ever holding the agent up. */
@Injectable()
export class AgentMemory implements OnModuleInit, BeforeApplicationShutdown, OnApplicationShutdown {
  private readonly monitor = new AgentMonitor();
  private readonly queue: CaptureQueue;
  private wired: AgentContext | undefined;
  private sweeper: VerdictSweeper | undefined;

  constructor(
    @Inject(AGENT_SETTINGS) private readonly settings: AgentSettings,
    @Inject(MnemosyneBinding) protected readonly mnemosyne: MnemosyneBinding,
  ) {
    this.queue = new CaptureQueue(settings.queue, this.monitor);
  }

  /** Makes the memory of one call. Throws `Validation` without a scope. */
  run(input: RunInput): AgentRun {
    return new AgentRun(this.context(), check(runInput, input ?? {}));
  }

  /** Captures the turns of a task as one run, on any replica. It throws only for bad input. */
  finishTask(input: FinishTaskInput): Promise<CaptureReport> {
    const context = this.context();
    const ending = check(finishTaskInput, input);
    if (!this.settings.capture) return Promise.resolve(skipped('capture_off'));
    return this.queue.add((job) =>
      new Task(context, ending.scope, ending.task).finish(job, ending),
    );
  }

  /** Learns from a recorded conversation, as from a live task. It throws only for bad input. */
  learn(input: LearnInput): Promise<CaptureReport> {
    const { messages, system: text, tools, ...given } = check(learnInput, input);
    if (!this.settings.capture) return Promise.resolve(skipped('capture_off'));
    const context = this.context();
    const { turns, system, flaw } = toConversation([{ kind: 'system', text }, ...messages]);
    if (flaw) return Promise.resolve(skipped(flaw));
    const schemas = schemasIn(input.tools);
    const log = { ...given, turns, system, schemas, tools: tools ?? toolsCalledIn(turns) };
    const calledAt = performance.now();
    return this.queue.addWhenFree(async (job) => {
      const run = await admitLog(context, job, log, calledAt);
      if ('status' in run) return run;
      return withErasedTurns(await finishRun(context, job, run), run.erasedTurns);
    });
  }

  /** Resolves when no capture is queued, being judged or being written. */
  settled(): Promise<void> {
    return this.queue.settled();
  }

  get stats(): AgentMemoryStats {
    return { pending: this.queue.pending, ...this.monitor.counts };
  }

  /** A wrong set-up should stop the boot, and not the first request. */
  onModuleInit(): void {
    const context = this.context();
    if (this.settings.capture) this.sweeper = new VerdictSweeper(context);
    this.sweeper?.start();
  }

  beforeApplicationShutdown(): Promise<void> {
    this.sweeper?.stop();
    return this.queue.drain();
  }

  /**
   * Requests that were still being served have queued captures since the last hook. TypeORM closes
   * its pool in this phase too, but later: Nest shuts global modules down last.
   */
  async onApplicationShutdown(): Promise<void> {
    await this.queue.close();
    await this.wired?.lostTurns.reportAll(cleanUpOptions());
  }

  protected context(): AgentContext {
    const { settings, mnemosyne, monitor, queue } = this;
    return (this.wired ??= createAgentContext(settings, mnemosyne, monitor, queue));
  }
}
