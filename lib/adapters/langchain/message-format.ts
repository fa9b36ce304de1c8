import { AIMessage, HumanMessage, ToolMessage } from '@langchain/core/messages';
import type { BaseMessage, ContentBlock } from '@langchain/core/messages';
import { appendText, METADATA_KEY } from '../../agent/index.js';
import type { MessageFormat } from '../../agent/index.js';

const ROLES: Record<string, string> = { human: 'user', ai: 'assistant' };

export const MESSAGE_FORMAT: MessageFormat<BaseMessage> = {
  roleOf: ({ type }) => ROLES[type] ?? type,
  pinOf: (message) => metadataOf(message)[METADATA_KEY],
  userMessage: (text) => new HumanMessage(text),
  withText(message, text) {
    const content = appendText(message.content, text);
    if (!ToolMessage.isInstance(message)) {
      const parts = content ?? [...(message.content as ContentBlock[]), { type: 'text', text }];
      return new HumanMessage({ ...fieldsOf(message), content: parts });
    }
    // The text of such a result is the URL of a screenshot.
    if (!content || message.additional_kwargs.type === 'computer_call_output') return undefined;
    const { tool_call_id, status } = message as ToolMessage;
    return new ToolMessage({ ...fieldsOf(message), tool_call_id, status, content });
  },
  withoutSignedReasoning(message) {
    const { content: blocks, tool_calls } = message as AIMessage;
    if (typeof blocks === 'string' || !blocks.some(isSignedReasoning)) return message;
    const content = blocks.filter((block) => !isSignedReasoning(block));
    if (content.length === 0 && !tool_calls?.length) return undefined;
    return new AIMessage({ ...fieldsOf(message), tool_calls, content });
  },
};

export function metadataOf(message: BaseMessage): Record<string, unknown> {
  return message.response_metadata;
}

function fieldsOf({ id, name, additional_kwargs, response_metadata }: BaseMessage) {
  return { id, name, additional_kwargs, response_metadata };
}

/** Anthropic's blocks, Bedrock's and LangChain's standard ones. */
function isSignedReasoning(block: ContentBlock): boolean {
  const { signature } = Object(block.reasoningText ?? block) as { signature?: unknown };
  const isRedacted = block.type === 'redacted_thinking' || 'redactedContent' in block;
  return isRedacted || (/reasoning|thinking/.test(block.type) && Boolean(signature));
}
