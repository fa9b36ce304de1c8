import { AIMessage } from '@langchain/core/messages';
import type { BaseMessage } from '@langchain/core/messages';
import type { ChatGeneration, LLMResult } from '@langchain/core/outputs';

/** Where the provider packages say why a response ended. */
const FIELDS = ['finish_reason', 'finishReason', 'stop_reason', 'stopReason', 'done_reason'];

const hasReason = (fields: Record<string, unknown> = {}) => FIELDS.some((name) => fields[name]);

/** Most provider packages take a stream that breaks off for a response that lacks a finish reason. */
export class FinishReasons {
  /** The ids of streamed responses, whose reason some packages tell only to callbacks. */
  private readonly finished = new Set<string | undefined>();

  note({ generations }: LLMResult): void {
    for (const { message, generationInfo } of generations.flat() as Partial<ChatGeneration>[]) {
      if (message?.id && hasReason(generationInfo)) this.finished.add(message.id);
    }
  }

  /** Some models never give a reason, so it is missed only if the same provider gave one before. */
  brokeOff(response: AIMessage, conversation: BaseMessage[]): boolean {
    const provider = response.response_metadata.model_provider;
    const responses = conversation.filter((message) => AIMessage.isInstance(message));
    return (
      !this.has(response) &&
      responses.some(
        (other) => other.response_metadata.model_provider === provider && this.has(other),
      )
    );
  }

  private has({ id, response_metadata, additional_kwargs }: AIMessage): boolean {
    return this.finished.has(id) || hasReason(response_metadata) || hasReason(additional_kwargs);
  }
}
