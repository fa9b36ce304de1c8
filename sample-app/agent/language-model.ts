import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { LanguageModel } from 'ai';
import { scriptedModel } from './scripted.model.js';

export const LANGUAGE_MODEL = Symbol('LanguageModel');

/** Any OpenAI-compatible endpoint if one is configured, and otherwise the scripted model. */
export function languageModel(): LanguageModel {
  const { AGENT_BASE_URL: baseURL, AGENT_MODEL: modelId, AGENT_API_KEY: apiKey } = process.env;
  if (!baseURL && !modelId) return scriptedModel;
  if (!baseURL || !modelId) throw new Error('Set both AGENT_BASE_URL and AGENT_MODEL, or neither.');
  return createOpenAICompatible({ name: 'sample', baseURL, apiKey })(modelId);
}
