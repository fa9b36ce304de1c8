export { AgentMemoryModule } from './agent-memory.module.js';
export { AgentMemory } from './agent.memory.js';
export { declaredArguments } from '../transcript/declared-arguments.js';
export { isErrorValue } from '../transcript/error-value.js';
export { renderAdvice, renderProcedures } from '../advice/prompt.js';
export { redactSecrets } from '../privacy/redact.js';
export { secretsGuard } from './secrets.guard.js';
export { toCapture } from './steps/to-capture.js';
export type { AgentMemoryAsyncOptions } from './agent-memory.module.js';
export type { AgentMemoryOptions, QueueOptions, SuccessFunction } from './agent-memory.options.js';
export type { AgentRun } from './agent.run.js';
export type {
  AgentMemoryStats,
  CaptureReport,
  DropReason,
  Ending,
  FinishedRun,
  FinishTaskInput,
  LearnInput,
  Opening,
  RunInput,
  SkipReason,
} from './agent.types.js';
export type { LookUp } from '../rules/prefetch/plan.js';
export type { ChatMessage } from '../transcript/formats/messages.js';
export type {
  DeclaredTools,
  StepOptions,
  ToolCall,
  Transcript,
  Turn,
} from '../transcript/transcript.js';

// The kit for an adapter.
export { resultOfAiSdkPart } from '../transcript/formats/ai-sdk.js';
export { resultOfLangChainMessage } from '../transcript/formats/langchain.js';
export { METADATA_KEY } from '../transcript/transcript.js';
export { isPrefetchId, newPrefetchId } from '../transcript/prefetched-calls.js';
export { TranscriptBuilder } from '../transcript/transcript.builder.js';
export { renderRun, requireRun, statusAfter } from './framework.js';
export { sumOfKnown } from './holdout/to-record.js';
export { withAdvice } from './model-spec/advised-model.js';
export { prefetchModel } from './model-spec/prefetch-model.js';
export { acceptsPrefetch, thoughtSignatureFor, withinPrefetchLimit } from './rules/own-calls.js';
export { appendText, placeAdvice } from './turn/advice-placement.js';
export type { CallRequest, CallResult } from '../transcript/transcript.builder.js';
export type { SpecModel } from './model-spec/model-spec.types.js';
export type { Briefing, MessageFormat, Pin } from './turn/advice-placement.js';
