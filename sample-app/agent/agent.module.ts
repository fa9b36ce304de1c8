import { Module } from '@nestjs/common';
import { AgentMemoryModule } from 'nestjs-mnemosyne/agent';
import { AgentController } from './agent.controller.js';
import { LANGUAGE_MODEL, languageModel } from './language-model.js';
import { servedTheCustomer } from './order.tools.js';
import { OrdersRepository } from './orders.repository.js';
import { SupportAgent } from './support.agent.js';

@Module({
  imports: [
    AgentMemoryModule.register({
      source: 'support-agent',
      success: servedTheCustomer,
      // The sample's embedder runs in this process, and loads its model on first use.
      recall: { timeoutMs: 15_000 },
    }),
  ],
  controllers: [AgentController],
  providers: [
    SupportAgent,
    OrdersRepository,
    { provide: LANGUAGE_MODEL, useFactory: languageModel },
  ],
})
export class AgentModule {}
