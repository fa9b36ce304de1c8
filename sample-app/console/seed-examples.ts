import type { DynamicModule, INestApplicationContext } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { MnemosyneModule, ReasonletMemory, ReasonletStore, unwrap } from 'nestjs-mnemosyne';
import { DataSource } from 'typeorm';
import { AgentModule } from '../agent/agent.module.js';
import { scriptedModel } from '../agent/scripted.model.js';
import { SupportAgent } from '../agent/support.agent.js';
import { MINILM_DIMENSIONS, miniLmEmbedder } from '../minilm.embedder.js';
import { EXAMPLE_PROCEDURES, EXAMPLE_SCOPE as scope } from './example-procedures.js';
import type { ExampleProcedure } from './example-procedures.js';

/** Enough for the impact report to give intervals. */
const CUSTOMERS = 70;

const boot = (module: DynamicModule) => NestFactory.createApplicationContext(module);

/** Gives the console something to show, unless the example scope is already in use. */
export async function seedExamples(app: INestApplicationContext): Promise<void> {
  if (unwrap(await app.get(ReasonletStore).list({ scope, limit: 1 })).items.length > 0) return;

  // The app itself has no review and no holdout, so other instances on its database fill these in.
  const options = {
    dimensions: MINILM_DIMENSIONS,
    embedder: miniLmEmbedder,
    dataSource: app.get(DataSource),
  };
  const reviewed = await boot(MnemosyneModule.forRoot({ ...options, requireReview: true }));
  for (const procedure of EXAMPLE_PROCEDURES)
    await replay(reviewed.get(ReasonletMemory), procedure);
  await reviewed.close();

  // Real runs of the scripted model give the lessons and the impact report.
  const agent = AgentModule.register({ model: () => scriptedModel, holdout: 0.5 });
  const trial = await boot({
    ...agent,
    imports: [MnemosyneModule.forRoot(options), ...agent.imports!],
  });
  for (let number = 1; number <= CUSTOMERS; number++) {
    const customer = { tenant: scope, customerId: `customer-${number}` };
    await trial.get(SupportAgent).answer(customer, `Please refund order ${1000 + number}`);
  }
  await trial.close();
}

async function replay(
  memory: ReasonletMemory,
  { name, questions, misread, versions }: ExampleProcedure,
) {
  let parentId: string | undefined;
  for (const { graph, runs, waiting } of versions) {
    const procedure = { scope, name, graph, parentId, question: questions[0]!, impersonal: true };
    const { reasonletId } = unwrap(await memory.remember({ ...procedure, ...runOf(runs, 0) }));
    if (!waiting) unwrap(await memory.approve({ scope, reasonletId }));

    for (let index = 1; index < runs.length; index++) {
      const question = runs[index] === '!' ? misread : questions[index];
      const run = { scope, reasonletId, question, ...runOf(runs, index) };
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
