import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage, ToolMessage } from '@langchain/core/messages';
import type { BaseMessage } from '@langchain/core/messages';
import { simulateReadableStream } from 'ai';
import type { MockLanguageModelV3 } from 'ai/test';

/** A message's text, a call, or the result of the call with the id `resultOf`. */
export interface PromptPart {
  text: string;
  resultOf?: string;
}

export interface Reply {
  calls: { id: string; name: string; args: Record<string, unknown> }[];
  answer: string;
}

/** What a mock model does, in any framework. */
export type Script = (prompt: PromptPart[]) => Reply | Promise<Reply>;

type AiSdkModel = Omit<MockLanguageModelV3, 'doGenerateCalls' | 'doStreamCalls'>;
type CallOptions = Parameters<AiSdkModel['doGenerate']>[0];

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

function aiSdkParts({ content }: CallOptions['prompt'][number]): PromptPart[] {
  if (typeof content === 'string') return [{ text: content }];
  return content.map((part) => {
    if (part.type === 'tool-call') return { text: part.toolName + JSON.stringify(part.input) };
    if (part.type !== 'tool-result') return { text: 'text' in part ? part.text : '' };
    const { output, toolCallId: resultOf } = part;
    return { text: output.type === 'text' ? output.value : JSON.stringify(output), resultOf };
  });
}

/** Unlike the SDK's own mock, it keeps no copy of each call. */
export function aiSdkModel(script: Script): AiSdkModel {
  async function doGenerate({ prompt }: CallOptions) {
    const { calls, answer } = await script(prompt.flatMap(aiSdkParts));
    const toolCalls = calls.map(({ id, name, args }) => ({
      type: 'tool-call' as const,
      toolCallId: id,
      toolName: name,
      input: JSON.stringify(args),
    }));
    const content = answer ? [{ type: 'text' as const, text: answer }] : toolCalls;
    const finishReason = { unified: answer ? 'stop' : 'tool-calls', raw: undefined } as const;
    return { content, finishReason, usage, warnings: [] };
  }

  return {
    specificationVersion: 'v3',
    provider: 'mock',
    modelId: 'mock',
    supportedUrls: Promise.resolve({}),
    doGenerate,
    async doStream(options) {
      const { content, finishReason } = await doGenerate(options);
      const id = 'text';
      const parts = content.map((part) =>
        part.type === 'text'
          ? ([
              { type: 'text-start', id },
              { type: 'text-delta', id, delta: part.text },
              { type: 'text-end', id },
            ] as const)
          : [part],
      );
      const chunks = [...parts.flat(), { type: 'finish', finishReason, usage } as const];
      return {
        stream: simulateReadableStream({ chunks, initialDelayInMs: null, chunkDelayInMs: null }),
      };
    },
  };
}

function langChainParts(message: BaseMessage): PromptPart[] {
  const resultOf = ToolMessage.isInstance(message) ? message.tool_call_id : undefined;
  const calls = AIMessage.isInstance(message) ? (message.tool_calls ?? []) : [];
  return [
    { text: message.text, resultOf },
    ...calls.map(({ name, args }) => ({ text: name + JSON.stringify(args) })),
  ];
}

export class LangChainModel extends BaseChatModel {
  private readonly script: Script;

  constructor({ script }: { script: Script }) {
    super({});
    this.script = script;
  }

  _llmType() {
    return 'mock';
  }

  override bindTools() {
    return this;
  }

  async _generate(messages: BaseMessage[]) {
    const { calls, answer } = await this.script(messages.flatMap(langChainParts));
    const message = new AIMessage({ content: answer, tool_calls: calls });
    return { generations: [{ text: answer, message }] };
  }
}
