import type { Evaluation } from '../model/execution.js';
import type { RecordedConversation } from '../transcript/formats/conversation.js';
import type { DeclaredTools, ToolSchemas } from '../transcript/transcript.js';

/** A conversation as a file has it, which may be without a verdict. */
export interface FoundConversation extends RecordedConversation {
  /** Where it stands, such as `line 3`. */
  place: string;
  characters: number;
  /** Of its whole content. */
  digest: string;
  /** Equal for equal conversations, wherever they stand. */
  key: string;
  task?: string;
  subjectId?: string;
  success?: boolean;
  startedAt?: Date;
  endedAt?: Date;
  /** Absent if it declares none. */
  tools?: DeclaredTools;
  schemas?: ToolSchemas;
}

/** A conversation that is ready to be learned. */
export interface LoggedConversation extends FoundConversation {
  success: boolean;
  /** Present if the verdict is the evaluator's. */
  evaluation?: Evaluation;
  tools: DeclaredTools;
  declaresTools: boolean;
}
