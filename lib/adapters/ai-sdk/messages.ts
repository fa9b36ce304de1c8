import type {
  AssistantContent,
  ModelMessage,
  StepResult,
  TextStreamPart,
  ToolSet,
  UserContent,
  UserModelMessage,
} from 'ai';
import { METADATA_KEY, resultOfAiSdkPart, TranscriptBuilder } from '../../agent/index.js';
import type { Settings } from './settings.js';

/** Only `ai` 7 has summaries, which it puts in the user's role. */
const isSummary = (message: object) => 'summary' in message && message.summary === true;

/**
 * Reads the messages that a call began with, and then its steps. A step has what each tool really
 * gave, where a message has only what the model was told. `steering` has, for each step, the
 * messages that the user sent just before it.
 */
export function transcriptOf(
  messages: ModelMessage[],
  steps: StepResult<ToolSet>[] = [],
  steering: UserModelMessage[][] = [],
): TranscriptBuilder {
  const transcript = new TranscriptBuilder();
  for (const message of messages) {
    const parts = typeof message.content === 'string' ? [] : message.content;
    if (isSummary(message)) {
      transcript.addGap();
    } else if (message.role === 'user') {
      transcript.addUserMessage(textOf(message.content));
    } else if (message.role === 'assistant') {
      const calls = parts.filter((part) => part.type === 'tool-call').map(toRequest);
      transcript.addResponse({ text: textOf(message.content), calls });
    }
    for (const part of parts)
      if (part.type === 'tool-result') transcript.addResult(resultOfAiSdkPart(part));
  }

  const addSteering = (stepNumber: number) => {
    for (const { content } of steering[stepNumber] ?? [])
      transcript.addUserMessage(textOf(content));
  };
  addSteering(0);
  for (const [stepNumber, { text, toolCalls, content }] of steps.entries()) {
    transcript.addResponse({ text, calls: toolCalls.map(toRequest) });
    for (const part of content) {
      if (part.type === 'tool-result') {
        transcript.addResult({ ...toRequest(part), output: part.output });
      } else if (part.type === 'tool-error') {
        const output = part.error instanceof Error ? part.error.message : part.error;
        transcript.addResult({ ...toRequest(part), output, failed: true });
      } else if (isApprovalResponse(part) && !part.approved) {
        transcript.addResult({ ...toRequest(part.toolCall), refused: true });
      }
    }
    addSteering(stepNumber + 1);
  }
  return transcript;
}

export function systemTextOf(system: Settings['system'] = [], messages: ModelMessage[]): string {
  return [system, messages]
    .flat()
    .flatMap((each) =>
      typeof each === 'string' ? each : each.role === 'system' ? each.content : [],
    )
    .join('\n');
}

/** A streamed result gets its call's metadata, but a chat UI needs no second copy of the pin. */
export function withoutPinOnResult(part: TextStreamPart<ToolSet>): TextStreamPart<ToolSet> {
  if (part.type !== 'tool-result' && part.type !== 'tool-error') return part;
  const { [METADATA_KEY]: pin, ...others } = part.providerMetadata ?? {};
  return pin ? { ...part, providerMetadata: others } : part;
}

/** In `ai` 7 the `toolApproval` setting may answer a request for approval within its step. */
interface ApprovalResponse {
  approved: boolean;
  toolCall: { toolCallId: string; toolName: string; input: unknown };
}

export function isApprovalResponse<Part extends { type: string }>(
  part: Part,
): part is Part & ApprovalResponse {
  return part.type === 'tool-approval-response';
}

function textOf(content: UserContent | AssistantContent): string {
  if (typeof content === 'string') return content;
  return content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
}

function toRequest(call: { toolCallId: string; toolName: string; input: unknown }) {
  return { id: call.toolCallId, tool: call.toolName, input: call.input };
}
