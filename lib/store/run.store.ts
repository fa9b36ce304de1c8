import { effectiveVerdict } from '../model/execution.js';
import type { Evaluation, Execution, Outcome, Provenance, Verdict } from '../model/execution.js';
import type { ToolError } from '../model/lesson.js';
import type { Reasonlet, RecentStep } from '../model/reasonlet.js';
import { MnemosyneException, unwrap } from '../model/result.js';
import type { Rule } from '../model/rule.js';
import type { Draw, RunRecord } from '../model/run-record.js';
import type { CallOptions, CaptureOptions } from './call-options.js';
import type { ReasonletStore } from './reasonlet.store.js';
import type { Relearning, RuleSources } from './rules.types.js';
import type {
  ExecutionRef,
  RememberInput,
  RememberReceipt,
  ScopeRef,
  SubjectRef,
} from './store.types.js';

/** A run by its id, or by the first of its keys that is known. */
export interface RunRef extends ScopeRef {
  executionId?: string;
  keys?: string[];
}

/** The store reads only these fields of a turn, and keeps the rest as a payload. */
export interface SavedTurn {
  id: string;
  /** While the turn runs: when it is taken for lost, in milliseconds by the database's clock. */
  runsUntil?: number;
}

/** What a writer has read of an open run. Its write is refused if the run has changed since. */
export interface Revision {
  savedAt: string;
  /** Each stored turn by its id, in a form that tells whether it must be written again. */
  turns: Map<string, string>;
}

export interface OpenState<Turn = SavedTurn, Ending = object> {
  /** In the order in which they began. */
  turns: Turn[];
  /** With it, the run waits for its verdict. */
  ending?: Ending;
  /** The first turn's, which holds for the later ones even if `holdout` has changed. */
  draw?: Draw;
}

/** A run as the store has it. `now` is the database's time, which all replicas share. */
export type RunSnapshot<State = OpenState> = { now: number } & (
  | { status: 'missing'; execution?: undefined; state?: undefined }
  /** A prune may have taken its execution since. */
  | { status: 'finished'; execution?: Execution; state?: undefined }
  | {
      status: 'open';
      execution: Execution;
      state: State;
      revision: Revision;
      isTask: boolean;
      /** It waits for its verdict, or expires. */ hasDeadline: boolean;
    }
);

interface RunWrite extends ExecutionRef {
  provenance: Provenance;
  /** Lets `read` find the run, and stays taken after the run is pruned. */
  key?: string;
  revision?: Revision;
  record?: RunRecord;
  /** To be counted towards lessons. */
  errors?: ToolError[];
}

export interface SaveRunInput extends RunWrite {
  state: OpenState;
  question?: string;
  /** When any replica may take the run over: to ask for its verdict, or else to cancel it. */
  dueInMs?: number;
}

export interface FinishRunInput extends RunWrite {
  /** The run may not have been saved. If it was, under its id or its key, that one is finished. */
  mayBeNew?: boolean;
  /** For a run from a log. Default: now. */
  endedAt?: Date;
  /** Without it the run is cancelled. */
  outcome?: Outcome;
  evaluation?: Evaluation;
  /** Without it the run counts on no procedure. */
  procedure?: Omit<RememberInput, 'scope' | 'provenance' | 'outcome'>;
  /** What rules are learned from. */
  facts?: object;
  /** How recent runs took the steps of the procedure that this one is expected to count on. */
  steps?: { reasonletId: string; recentSteps: RecentStep[] };
}

export interface FinishRunReceipt {
  executionId: string;
  verdict?: Verdict;
  remembered?: Pick<RememberReceipt, 'reasonletId' | 'kind'>;
}

export interface DueRun extends ExecutionRef {
  savedAt: Date;
}

/** Where agents keep their runs. It is internal, and throws its failures. */
export interface RunStore {
  /** Whether it can keep a run that has no verdict yet. Tasks, holdouts and MCP need that. */
  readonly keepsOpenRuns: boolean;

  read(ref: RunRef, options: CallOptions): Promise<RunSnapshot>;
  /** Without a revision it starts the run. Gives `undefined` if someone else wrote first. */
  save(run: SaveRunInput, options: CaptureOptions): Promise<Revision | undefined>;
  /** Deletes an open run without a trace. Gives false if someone else wrote first. */
  discard(run: ExecutionRef & { revision?: Revision }, options: CallOptions): Promise<boolean>;
  /** Gives `undefined` if the run had finished, or has changed since `revision`. */
  finish(run: FinishRunInput, options: CaptureOptions): Promise<FinishRunReceipt | undefined>;
  /** Ends a saved run without a verdict, if it is still open. */
  cancel(run: ExecutionRef, options: CallOptions): Promise<void>;
  /** Takes back what a task taught, if it was finished `since` then by the server's clock. */
  unlearn(task: ExecutionRef & { since: Date }, options: CallOptions): Promise<void>;
  /** Keeps other replicas from the run's verdict, or has them wait for a turn, for this long. */
  lease(
    lease: ExecutionRef & { turnId?: string; leaseMs: number },
    options: CallOptions,
  ): Promise<void>;
  /** Leases the runs of any scope that have been due longest. */
  claimDue(
    query: { source: string; leaseMs: number; limit: number },
    options: CallOptions,
  ): Promise<DueRun[]>;

  /** What `findAdviceSources` gives as `rules`. */
  readRules(query: ScopeRef & { prefetch?: string[] }, options: CallOptions): Promise<Rule[]>;
  readRuleSources(ref: ScopeRef, options: CallOptions): Promise<RuleSources>;
  replaceLearnedRules(relearning: Relearning, options: CallOptions): Promise<void>;

  erasedAt(subject: SubjectRef, options: CallOptions): Promise<Date | undefined>;
  /** A random text that all replicas share. */
  sealingSecret(scope: string, options: CallOptions): Promise<string | undefined>;
  mayHaveDefinitions(ref: ScopeRef, options: CallOptions): Promise<boolean>;
  /** The learned procedures with this name, the most used first. */
  findLearned(query: ScopeRef & { name: string }, options: CallOptions): Promise<Reasonlet[]>;
}

export function tasksUnsupported(): MnemosyneException {
  return new MnemosyneException('Unsupported', 'task: a custom store cannot keep tasks');
}

/** All that a host's own store gets of an agent: each judged run with steps, through `remember`. */
export function runStoreOn(store: ReasonletStore): RunStore {
  const unsupported = () => Promise.reject(tasksUnsupported());
  return {
    keepsOpenRuns: false,
    read: () => Promise.resolve({ status: 'missing', now: Date.now() }),
    save: unsupported,
    discard: unsupported,
    cancel: unsupported,
    unlearn: unsupported,
    lease: unsupported,
    claimDue: () => Promise.resolve([]),
    readRules: () => Promise.resolve([]),
    readRuleSources: unsupported,
    replaceLearnedRules: unsupported,
    erasedAt: () => Promise.resolve(undefined),
    sealingSecret: () => Promise.resolve(undefined),
    mayHaveDefinitions: () => Promise.resolve(true),
    findLearned: () => Promise.resolve([]),

    async finish({ procedure, outcome, ...run }, options) {
      if (!procedure || !outcome) return unsupported();
      const { scope, provenance, evaluation, errors, record } = run;
      const idempotencyKey = run.key ?? run.executionId;
      const input = { scope, provenance, outcome, evaluation, errors, record, idempotencyKey };
      const remembered = unwrap(await store.remember({ ...procedure, ...input }, options));
      const verdict = effectiveVerdict(outcome, evaluation);
      return { executionId: remembered.executionId, verdict, remembered };
    },
  };
}
