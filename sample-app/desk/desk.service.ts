import { Injectable } from '@nestjs/common';
import { ReasonletMemory, ReasonletStore, unwrap } from 'nestjs-mnemosyne';
import type { Graph, Match } from 'nestjs-mnemosyne';
import type { FeedbackDto, TicketDto, WorkedTicketDto } from './desk.dto.js';

function chainOf(tools: string[]): Graph {
  return {
    nodes: tools.map((tool, index) => ({ id: `step-${index}`, type: 'tool', tool })),
    edges: tools.slice(1).map((_, index) => ({ from: `step-${index}`, to: `step-${index + 1}` })),
  };
}

function runOf({ question, customerId, solved }: TicketDto) {
  const provenance = { source: 'support-desk', subjectId: customerId };
  return { question, provenance, outcome: { success: solved } };
}

/** A support desk with several tenants. Each tenant is a scope, and each customer a subject. */
@Injectable()
export class DeskService {
  constructor(
    private readonly memory: ReasonletMemory,
    private readonly store: ReasonletStore,
  ) {}

  async suggest(scope: string, question: string): Promise<Match[]> {
    return unwrap(await this.memory.recall({ scope, question }));
  }

  async learn(scope: string, ticket: WorkedTicketDto) {
    // Tool names hold nothing of the customer's, so the procedure can outlive their erasure.
    const procedure = { graph: chainOf(ticket.tools), impersonal: true };
    return unwrap(await this.memory.remember({ scope, ...procedure, ...runOf(ticket) }));
  }

  async recordRun(scope: string, reasonletId: string, ticket: TicketDto) {
    return unwrap(await this.memory.recordExecution({ scope, reasonletId, ...runOf(ticket) }));
  }

  async recordFeedback(scope: string, executionId: string, { worked, comment }: FeedbackDto) {
    unwrap(await this.memory.recordFeedback({ scope, executionId, worked, comment }));
  }

  async listProcedures(scope: string, cursor?: string) {
    return unwrap(await this.store.list({ scope, cursor }));
  }

  async forgetCustomer(scope: string, subjectId: string) {
    return unwrap(await this.memory.eraseSubject({ scope, subjectId }));
  }
}
