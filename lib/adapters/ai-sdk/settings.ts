import { gateway } from 'ai';
import type { LanguageModel, StepResult, streamText, ToolSet, UserModelMessage } from 'ai';
import type { SpecModel } from '../../agent/index.js';

type Options = Parameters<typeof streamText<ToolSet>>[0];
type PrepareStep = NonNullable<Options['prepareStep']>;

/** What `generateText`, `streamText` and an agent's prepared call have in common. */
export type Settings = Options & {
  experimental_prepareStep?: PrepareStep;
  experimental_activeTools?: string[];
} & SettingsOf7;

interface SettingsOf7 {
  instructions?: Options['system'];
  reasoning?: string;
  toolApproval?: ToolApproval;
  experimental_toolCallers?: Record<string, unknown>;
}

/** One function for all calls, or a status or a function for each tool. */
export type ToolApproval =
  | ((options: { toolCall: { toolCallId: string; toolName: string; input: unknown } }) => unknown)
  | Record<string, unknown>;

export type Step = StepResult<ToolSet>;

export type NextStep = Parameters<PrepareStep>[0] & {
  /** Only in `ai` 7: what the user has sent since the last step. */
  experimental_steeringMessages?: UserModelMessage[];
};

export type PreparedStep = Awaited<ReturnType<PrepareStep>>;

export function resolveModel(model: LanguageModel): SpecModel {
  const provider = globalThis.AI_SDK_DEFAULT_PROVIDER ?? gateway;
  return typeof model === 'string' ? provider.languageModel(model) : model;
}
