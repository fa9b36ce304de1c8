import { METADATA_KEY } from '../../transcript/transcript.js';
import { appendText } from '../turn/advice-placement.js';
import type { MessageFormat } from '../turn/advice-placement.js';
import type { CallOptions, PromptMessage, PromptPart, ToolOutput } from './model-spec.types.js';
import { isSigned } from './pins.js';

/** The messages that the SDK gives to a provider. */
export function promptFormat({ tools = [] }: CallOptions): MessageFormat<PromptMessage> {
  const isProviderTool = (toolName?: string) =>
    tools.some(({ type, name }) => type === 'provider' && name === toolName);
  return {
    roleOf: ({ role }) => role,
    pinOf: ({ content }) =>
      (content as PromptPart[])
        .map(({ providerOptions }) => providerOptions?.[METADATA_KEY])
        .find(Boolean),
    userMessage: (text) => ({ role: 'user', content: [{ type: 'text', text }] }),
    withText(message, text) {
      if (message.role === 'user') {
        const { content } = message;
        return {
          ...message,
          content: appendText(content, text) ?? [...content, { type: 'text', text }],
        };
      }
      if (message.role !== 'tool') return undefined;
      const index = message.content.findLastIndex(({ type }) => type === 'tool-result');
      const result = message.content[index];
      if (!result?.output) return undefined;
      // A provider reads the JSON of its own tools, such as a shell, by a schema.
      if (result.output.type === 'json' && isProviderTool(result.toolName)) return undefined;
      const output = outputWithText(result.output, text);
      return output && { ...message, content: message.content.with(index, { ...result, output }) };
    },
    withoutSignedReasoning(message) {
      if (message.role !== 'assistant' || !message.content.some(isSignedReasoning)) return message;
      const content = message.content.filter((part) => !isSignedReasoning(part));
      return content.length > 0 ? { ...message, content } : undefined;
    },
  };
}

function outputWithText(output: ToolOutput, text: string): ToolOutput | undefined {
  switch (output.type) {
    case 'execution-denied':
      return { ...output, reason: appendText(output.reason ?? 'The call was denied.', text) };
    case 'json':
    case 'error-json': {
      const type = output.type === 'json' ? 'text' : 'error-text';
      const value = toJson(output.value);
      return value === undefined ? undefined : outputWithText({ ...output, type, value }, text);
    }
    default: {
      const value = appendText(output.value, text);
      return value === undefined ? undefined : { ...output, value };
    }
  }
}

/** A tool may give a BigInt or a cycle, which some providers cope with. */
function toJson(value: unknown): string | undefined {
  try {
    return JSON.stringify(value);
  } catch {
    return undefined;
  }
}

function isSignedReasoning({ type, providerOptions }: PromptPart): boolean {
  return type === 'reasoning' && isSigned(providerOptions);
}
