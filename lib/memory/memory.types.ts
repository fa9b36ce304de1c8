import type { Verdict } from '../model/execution.js';
import type * as Store from '../store/store.types.js';

type FromText<Input> = Omit<Input, 'embedding' | 'evaluation'> & {
  /** Goes to the evaluator, and is not stored. */
  answer?: string;
};

export type MemoryRememberInput = FromText<Omit<Store.RememberInput, 'turn' | 'otherTurns'>>;
export type MemoryRecordExecutionInput = FromText<Store.RecordExecutionInput>;

export interface MemoryDefineInput extends Omit<Store.DefineInput, 'cues'> {
  /** Ways in which people ask for this procedure. */
  questions: string[];
}

/** A receipt that also says whose verdict counted. */
export type Judged<Receipt> = Receipt & { verdict: Verdict };
