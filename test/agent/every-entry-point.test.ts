import { useReplicas } from './agent-app.js';
import { describeContract } from './contract.js';
import { ENTRY_POINTS } from './mock-agents.js';

// Mastra and the OpenAI Agents SDK need Node 22, so test/ai-7 runs the contract on them.
describeContract(ENTRY_POINTS, useReplicas());
