import type { AIMessage } from '@langchain/core/messages';
import type { ChatGeneration, LLMResult } from '@langchain/core/outputs';

/** Where the provider packages say why a response ended. */
const FIELDS = ['finish_reason', 'finishReason', 'stop_reason', 'messageStop', 'status'];

const hasReason = (fields: Record<string, unknown> = {}) => FIELDS.some((name) => fields[name]);

/** Some provider packages take a stream that breaks off for a response that lacks a finish reason. */
export class FinishReasons {
  /** The ids of streamed responses, whose reason some packages tell only to callbacks. */
  private readonly finished = new Set<string | undefined>();
  private readonly providersWithReasons = new Set<string | undefined>();

  noteGenerations({ generations }: LLMResult): void {
    for (const { message, generationInfo } of generations.flat() as Partial<ChatGeneration>[]) {
      if (message?.id && hasReason(generationInfo)) this.finished.add(message.id);
    }
  }

  /** Takes each response in turn. Some models never give a reason, and cannot be said to lack one. */
  isWhole({ id, response_metadata, additional_kwargs }: AIMessage): boolean {
    const provider = response_metadata.model_provider;
    if (this.finished.has(id) || hasReason({ ...additional_kwargs, ...response_metadata })) {
      this.providersWithReasons.add(provider);
      return true;
    }
    return !this.providersWithReasons.has(provider);
  }
}
