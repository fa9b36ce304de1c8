import { Module } from '@nestjs/common';
import type { DynamicModule } from '@nestjs/common';
import type { LanguageModel } from 'ai';
import { AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import { AgentController } from './agent.controller.js';
import { LANGUAGE_MODEL } from './language-model.js';
import { servedTheCustomer } from './order.tools.js';
import { OrdersRepository } from './orders.repository.js';
import { SupportAgent } from './support.agent.js';

@Module({ controllers: [AgentController], providers: [SupportAgent, OrdersRepository] })
export class AgentModule {
  /** `holdout` is the share of customers whose runs get no learned advice. */
  static register({
    model,
    holdout,
  }: {
    model: () => LanguageModel;
    holdout?: number;
  }): DynamicModule {
    return {
      module: AgentModule,
      imports: [
        AgentMemoryModule.register({
          source: 'support-agent',
          success: servedTheCustomer,
          prefetch: ['find_order'],
          checks: true,
          holdout,
          // The sample's embedder runs in this process, and loads its model on first use.
          recall: { timeoutMs: 15_000 },
        }),
      ],
      providers: [{ provide: LANGUAGE_MODEL, useFactory: model }],
    };
  }
}
