import type { Verdict } from '../model/execution.js';
import type { Graph } from '../model/graph.js';
import type { FolderChanges } from '../playbook/files/write-folder.js';
import type { ApplyOptions } from '../store/playbook.types.js';
import type * as Store from '../store/store.types.js';

type FromText<Input> = Omit<Input, 'embedding' | 'evaluation'> & {
  /** Goes to the evaluator, and is not stored. */
  answer?: string;
};

export type MemoryRememberInput = FromText<Omit<Store.RememberInput, 'turn' | 'otherTurns'>>;
export type MemoryRecordExecutionInput = FromText<Store.RecordExecutionInput>;

export interface MemoryDefineInput extends Omit<Store.DefineInput, 'cues' | 'graph'> {
  /** A procedure with `instructions` may have none. */
  graph?: Graph;
  /** Ways in which people ask for this procedure. */
  questions: string[];
}

export interface PullInput extends Store.ScopeRef {
  folder: string;
  /** Also overwrites files that were written or edited by hand. */
  force?: boolean;
}

export type PullReport = FolderChanges;

export interface ApplyInput extends Store.ScopeRef, ApplyOptions {
  folder: string;
}

/** A receipt that also says whose verdict counted. */
export type Judged<Receipt> = Receipt & { verdict: Verdict };
