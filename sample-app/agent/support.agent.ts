import { Inject, Injectable } from '@nestjs/common';
import { stepCountIs } from 'ai';
import type { LanguageModel } from 'ai';
import { AgentMemory, isPrefetchId, renderAdvice } from 'nestjs-mnemosyne/agent';
import { HeldCallError, withMemory } from 'nestjs-mnemosyne/ai-sdk';
import { LANGUAGE_MODEL } from './language-model.js';
import { orderTools, TOOL_ARGUMENTS } from './order.tools.js';
import { OrdersRepository } from './orders.repository.js';
import type { Customer } from './orders.repository.js';

@Injectable()
export class SupportAgent {
  constructor(
    private readonly memory: AgentMemory,
    private readonly orders: OrdersRepository,
    @Inject(LANGUAGE_MODEL) private readonly model: LanguageModel,
  ) {}

  async answer(customer: Customer, question: string) {
    const run = this.memory.run({ scope: customer.tenant, subjectId: customer.customerId });
    const { text, steps } = await withMemory(run).generateText({
      model: this.model,
      system: 'You are the support agent of a shop. Use the tools, then answer in one sentence.',
      prompt: question,
      tools: orderTools(this.orders, customer),
      stopWhen: stepCountIs(8),
    });
    return {
      answer: text,
      calls: steps
        .flatMap(({ content }) => content)
        .filter((part) => part.type === 'tool-result' || part.type === 'tool-error')
        .map((part) => ({
          tool: part.toolName,
          failed: part.type === 'tool-error',
          prefetched: isPrefetchId(part.toolCallId),
          held: part.type === 'tool-error' && part.error instanceof HeldCallError,
        })),
      modelCalls: run.shown.length,
      // What memory added to each model call. A real app would keep it from the customer.
      advice: run.shown.map((advice) => renderAdvice(advice, TOOL_ARGUMENTS)),
      // Awaited only so that the client can send feedback on its `executionId`.
      capture: await run.captured,
    };
  }
}
