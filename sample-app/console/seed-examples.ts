import type { INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { MnemosyneModule, ReasonletMemory, ReasonletStore, unwrap } from 'nestjs-mnemosyne';
import { DataSource } from 'typeorm';
import { MINILM_DIMENSIONS, miniLmEmbedder } from '../minilm.embedder.js';
import { EXAMPLE_PROCEDURES, EXAMPLE_SCOPE as scope } from './example-procedures.js';
import type { ExampleProcedure } from './example-procedures.js';

/** Gives the console something to show, unless the example scope is already in use. */
export async function seedExamples(app: INestApplicationContext): Promise<void> {
  if (unwrap(await app.get(ReasonletStore).list({ scope, limit: 1 })).items.length > 0) return;

  // The app itself requires no review, so a second instance on its database fills the queue.
  const reviewed = MnemosyneModule.forRoot({
    dimensions: MINILM_DIMENSIONS,
    embedder: miniLmEmbedder,
    dataSource: app.get(DataSource),
    requireReview: true,
  });
  const agent = await NestFactory.createApplicationContext(reviewed);
  for (const procedure of EXAMPLE_PROCEDURES) await replay(agent.get(ReasonletMemory), procedure);
  await agent.close();
}

async function replay(memory: ReasonletMemory, { name, questions, versions }: ExampleProcedure) {
  let parentId: string | undefined;
  for (const { graph, runs, waiting } of versions) {
    const procedure = { scope, name, graph, parentId, question: questions[0]!, impersonal: true };
    const { reasonletId } = unwrap(await memory.remember({ ...procedure, ...runOf(runs, 0) }));
    if (!waiting) unwrap(await memory.approve({ scope, reasonletId }));

    for (let index = 1; index < runs.length; index++) {
      const run = { scope, reasonletId, question: questions[index], ...runOf(runs, index) };
      const { executionId } = unwrap(await memory.recordExecution(run));
      const feedback = feedbackOn(runs, index);
      if (feedback) unwrap(await memory.recordFeedback({ scope, executionId, ...feedback }));
    }
    parentId = reasonletId;
  }
}

function runOf(runs: string, index: number) {
  return {
    outcome: { success: runs[index] !== '-', durationMs: 900 + ((index * 737) % 2400) },
    provenance: { source: 'support-agent', subjectId: `customer-${101 + index}` },
  };
}

function feedbackOn(runs: string, index: number) {
  if (runs[index] === '!') return { worked: false, comment: 'The customer had to write again.' };
  return index % 3 === 1 ? { worked: runs[index] === '+' } : undefined;
}
