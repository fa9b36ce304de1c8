// What memory uses of the AI SDK's language model specification, which other frameworks share.
// The types are structural, so that `nestjs-mnemosyne/agent` needs no `ai` package.

/** `providerOptions` or `providerMetadata`, by provider. */
export type ProviderData = Record<string, Record<string, unknown> | undefined>;

export type ToolOutput =
  | { type: 'execution-denied'; reason?: string }
  | { type: 'json' | 'error-json'; value: unknown }
  | { type: 'text' | 'error-text' | 'content'; value: string | { type: string }[] };

export interface PromptPart {
  type: string;
  text?: string;
  toolName?: string;
  output?: ToolOutput;
  providerOptions?: ProviderData;
}

export type PromptMessage =
  | { role: 'system'; content: string }
  | { role: 'user' | 'assistant' | 'tool'; content: PromptPart[] };

export interface CallOptions {
  prompt: PromptMessage[];
  tools?: { type: string; name: string }[];
}

/** A part of a response, or a chunk of a streamed one. */
export interface ResponsePart {
  type: string;
  id?: string;
  text?: string;
  delta?: string;
  providerMetadata?: ProviderData;
}

export interface SpecModel {
  specificationVersion: string;
  provider: string;
  modelId: string;
  supportedUrls: unknown;
  doGenerate(options: CallOptions): PromiseLike<{ content: ResponsePart[] }>;
  doStream(options: CallOptions): PromiseLike<{ stream: ReadableStream<ResponsePart> }>;
}
