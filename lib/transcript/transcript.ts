/** The key of our entry in a message's metadata. Providers ignore it. */
export const METADATA_KEY = 'mnemosyne';

export interface ToolCall {
  tool: string;
  input?: unknown;
  output?: unknown;
  /** It threw, or never got a result. The core finds errors in `output` itself. */
  failed?: boolean;
  /** It gave a bare `false`, as a declined sign-in does. The core finds that in `output` itself. */
  negative?: true;
  /** A person denied it at an approval. It did not run, so it is neither a step nor a tool error. */
  refused?: true;
  /** A check kept it from running. The core also tells that from the text that `run.check` gave. */
  held?: true;
  /** Memory made it, and not the model. */
  prefetched?: true;
}

/** Whether steps that wait for this call may go on. A negative one is a step, and no tool error. */
export function hasSucceeded({ failed, negative }: Pick<ToolCall, 'failed' | 'negative'>): boolean {
  return !failed && !negative;
}

/** A message of the user's, with the calls that the agent made before the next one. */
export interface Turn {
  question: string;
  /** One entry for each model response, which is empty if the model only spoke. */
  steps?: ToolCall[][];
  /** What the agent said last. It is not stored, and tells redaction if a password comes next. */
  answer?: string;
}

/** An agent's tools by name, each with the names of the arguments that it declares. */
export type DeclaredTools = Readonly<Record<string, readonly string[]>>;

/** The JSON Schema of each tool's input, by the tool's name. */
export type ToolSchemas = Readonly<Record<string, unknown>>;

export interface Transcript {
  question: string;
  tools: DeclaredTools;
  /** One entry for each model response. The calls within an entry were made in parallel. */
  steps: ToolCall[][];
}

/** How calls become the steps of a procedure. */
export interface StepOptions {
  /** Tools that are no step of a procedure, such as a scratchpad. */
  ignoreTools?: readonly string[];
  /** Says whether a call that returned has failed. With `undefined`, its output is read as usual. */
  toolFailed?: (call: ToolCall) => boolean | undefined;
  /** Splits a generic tool into steps, such as `POST /refunds`. Everyone in the scope sees them. */
  stepName?: (call: ToolCall) => string | undefined;
}
