import { createHmac } from 'node:crypto';
import { ruleId } from '../../model/rule.js';
import type { LearnedRule } from '../../model/rule.js';
import { learnRules } from '../../rules/learn.js';
import { observe } from '../../rules/observe.js';
import type { Conversation, RunFacts } from '../../rules/observe.js';
import { termsOf } from '../../rules/prefetch/trace.js';
import type { CallOptions } from '../../store/call-options.js';
import type { StoredFacts } from '../../store/rules.types.js';
import type { RunStore } from '../../store/run.store.js';
import type { StepOptions } from '../../transcript/transcript.js';
import type { AgentMonitor } from '../agent.monitor.js';
import type { Job } from '../capture/capture.queue.js';
import { isDeclared, markFailures } from '../steps/outline.js';

/** Rules are learned anew once the scope's facts have grown by this share. */
const GROWTH = 0.05;
const MOST_SCOPES = 10_000;
const MOST_TEXTS = 50_000;
const HASH_CHARACTERS = 11;

interface Schedule {
  runsUntilDue: number;
  running: Promise<void>;
  /** Waits for `running`, and serves all who ask meanwhile. */
  next?: Promise<void>;
}

/** Turns conversations into facts, and a scope's facts into its rules. */
export class RuleLearner {
  /** The texts of recent hashes. They stay in this process until a rule needs one. */
  private readonly texts = new Map<string, string>();
  private readonly schedules = new Map<string, Schedule>();

  constructor(
    private readonly runs: RunStore,
    private readonly settings: StepOptions,
    private readonly monitor: AgentMonitor,
  ) {}

  async observe(scope: string, conversation: Conversation, options: CallOptions) {
    const { tools } = conversation;
    const secret = await this.runs.sealingSecret(scope, options);
    if (secret === undefined) return undefined;
    const turns = conversation.turns.map((turn) => ({
      ...turn,
      steps: markFailures(turn.steps ?? [], this.settings).map((calls) =>
        calls.filter((call) => isDeclared(call, tools, this.settings)),
      ),
    }));
    const key = createHmac('sha256', secret).update(`rules ${scope}`).digest();
    return observe({ ...conversation, turns }, (text) => {
      const hash = createHmac('sha256', key)
        .update(text)
        .digest('base64url')
        .slice(0, HASH_CHARACTERS);
      keepRecent(this.texts, hash, text, MOST_TEXTS);
      return hash;
    });
  }

  /** Call it after a run with facts was stored. It never rejects: a later run tries again. */
  async noteRun(job: Job, scope: string): Promise<void> {
    if (--this.scheduleOf(scope).runsUntilDue > 0) return;
    await this.learn(job, scope).catch((error: unknown) => {
      if (!job.signal.aborted) this.monitor.rulesNotLearned(error);
    });
  }

  /** Learns the scope's rules from all the facts that it holds by now. */
  learn(job: Job, scope: string): Promise<void> {
    const schedule = this.scheduleOf(scope);
    const start = () => {
      schedule.next = undefined;
      return (schedule.running = this.relearn(job, scope, schedule));
    };
    return (schedule.next ??= schedule.running.then(start, start));
  }

  private scheduleOf(scope: string): Schedule {
    const schedule = this.schedules.get(scope) ?? { runsUntilDue: 0, running: Promise.resolve() };
    keepRecent(this.schedules, scope, schedule, MOST_SCOPES);
    return schedule;
  }

  private async relearn(job: Job, scope: string, schedule: Schedule): Promise<void> {
    const sources = await job.write((options) => this.runs.readRuleSources({ scope }, options));
    const samples = sources.runs as (StoredFacts & { facts: RunFacts })[];
    schedule.runsUntilDue = GROWTH * samples.length;

    const terms = new Map<string, string>();
    const textOf = (hash: string) => {
      const text = sources.terms[hash] ?? this.texts.get(hash);
      if (text !== undefined) terms.set(hash, text);
      return text;
    };
    // Runs whose verdict only a client gave can propose a rule, but neither make one nor undo it.
    const trusted = samples.filter((sample) => sample.trusted);
    const sure = await learnRules(trusted, textOf, sources.given);
    const all = trusted.length < samples.length ? await learnRules(samples, textOf) : sure;
    const sureIds = new Set(sure.rules.map(ruleId));
    const proposed = all.rules.filter((rule) => !sureIds.has(ruleId(rule)));
    const wanted = new Set([...sure.wanted, ...all.wanted]);

    const idsOf = (runs: StoredFacts[]) => runs.map(({ executionId }) => executionId);
    const relearning = {
      scope,
      rules: [...sure.rules, ...proposed].map((rule, index) => ({
        rule,
        trusted: index < sure.rules.length,
        terms: termsIn(rule, terms),
      })),
      refuted: sure.refuted,
      sourceIds: idsOf(samples),
      outdatedIds: idsOf(samples.filter((sample) => !wanted.has(sample))),
    };
    await job.write((options) => this.runs.replaceLearnedRules(relearning, options));
  }
}

function termsIn(rule: LearnedRule, terms: Map<string, string>): Record<string, string> {
  const needed = rule.kind === 'prefetch' ? termsOf(rule) : [];
  return Object.fromEntries([...terms].filter(([, text]) => needed.includes(text)));
}

/** A map keeps the order of insertion, so its first key is the one unused for longest. */
function keepRecent<Value>(map: Map<string, Value>, key: string, value: Value, size: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > size) map.delete(map.keys().next().value!);
}
