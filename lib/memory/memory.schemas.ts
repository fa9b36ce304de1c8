import * as z from 'zod';
import { identifier, integerIn, listOf, question } from '../model/fields.js';
import { RANGES } from '../model/limits.js';
import { definitionQuestions } from '../model/playbook.js';
import * as store from '../store/store.schemas.js';

const fromModels = { embedding: true, evaluation: true } as const;
const answer = z.string().optional();

export const rememberInput = store.rememberInput
  .omit({ ...fromModels, turn: true, otherTurns: true })
  .extend({ answer });

export const recordExecutionInput = store.recordExecutionInput.omit(fromModels).extend({ answer });

export const defineInput = store.definition
  .partial({ graph: true })
  .extend({ questions: definitionQuestions(question) })
  .refine(({ graph, instructions }) => graph ?? instructions, {
    path: ['graph'],
    error: 'is required without instructions',
  });

const folder = z
  .string()
  .min(1)
  .regex(/^[^\0]*$/, 'must be a path');

export const pullInput = store.scopeRef.extend({ folder, force: z.boolean().optional() });
export const applyInput = store.scopeRef.extend({ folder, ...store.applyOptions });

export const recallInput = store.candidateQuery
  .omit({ embedding: true, limit: true })
  .partial({ minSimilarity: true })
  .extend({ question, top: integerIn(RANGES.top).default(3) });

const takenStep = z.object({
  tool: identifier,
  stepName: identifier.optional(),
  failed: z.boolean().optional(),
});

export const adviseInput = recallInput.extend({ steps: listOf(takenStep, 10_000).default([]) });
