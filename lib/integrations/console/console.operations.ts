import { Inject, Injectable } from '@nestjs/common';
import type { OnModuleInit } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import type { Match } from '../../memory/memory.types.js';
import { ReasonletMemory } from '../../memory/reasonlet.memory.js';
import type { Reasonlet, ReasonletWithMetrics } from '../../model/reasonlet.js';
import { unwrap } from '../../model/result.js';
import { ReasonletStore } from '../../store/reasonlet.store.js';
import type { Page } from '../../store/store.types.js';
import { ConsoleAccess } from './console.access.js';
import type { ConsoleAction } from './console.options.js';
import { overlay } from './overlay.js';
import type { Input, Listed, Operation, Output, Ranked, Summary } from './protocol.js';

export const REQUIRED_ACTIONS: Record<Operation, ConsoleAction> = {
  session: 'read',
  list: 'read',
  get: 'read',
  graph: 'read',
  lineage: 'read',
  runs: 'readRuns',
  recall: 'recall',
  approve: 'review',
  reject: 'review',
  retire: 'retire',
  feedback: 'feedback',
};

type Handlers = {
  [Name in Operation]: (input: Input<Name>, request: unknown) => Promise<Output<Name>>;
};

/** What the page can ask for. The store and the memory check each input. */
@Injectable()
export class ConsoleOperations implements Handlers, OnModuleInit {
  private store!: ReasonletStore;
  private memory!: ReasonletMemory;

  constructor(
    @Inject(ModuleRef) private readonly moduleRef: ModuleRef,
    @Inject(ConsoleAccess) private readonly access: ConsoleAccess,
  ) {}

  /** Looked up, because `MnemosyneModule` need not be global. */
  onModuleInit(): void {
    this.store = this.moduleRef.get(ReasonletStore, { strict: false });
    this.memory = this.moduleRef.get(ReasonletMemory, { strict: false });
  }

  async session({ scope }: Input<'session'>, request: unknown) {
    return {
      scopes: await this.access.suggestedScopes(request),
      actions: await this.access.allowedActions(request, scope),
    };
  }

  async list(input: Input<'list'>) {
    return listedPage(unwrap(await this.store.list(input)));
  }

  async get(input: Input<'get'>) {
    return listed(unwrap(await this.store.get(input)));
  }

  async graph({ scope, reasonletId, baseId }: Input<'graph'>) {
    const graphOf = async (reasonletId: string) =>
      unwrap(await this.store.get({ scope, reasonletId })).reasonlet.graph;
    return overlay(await graphOf(reasonletId), baseId ? await graphOf(baseId) : undefined);
  }

  async lineage(input: Input<'lineage'>) {
    return listedPage(unwrap(await this.store.lineage(input)));
  }

  async runs(input: Input<'runs'>) {
    return unwrap(await this.store.listExecutions(input));
  }

  async recall(input: Input<'recall'>) {
    const matches = unwrap(await this.memory.recall(input));
    if (matches.length > 0) return { matches: matches.map(ranked), nearest: [] };
    const nearest = unwrap(await this.memory.recall({ ...input, minSimilarity: -1 }));
    return { matches: [], nearest: nearest.map(ranked) };
  }

  async approve(input: Input<'approve'>) {
    unwrap(await this.memory.approve(input));
  }

  async reject(input: Input<'reject'>) {
    unwrap(await this.memory.reject(input));
  }

  async retire(input: Input<'retire'>) {
    unwrap(await this.memory.retire(input));
  }

  async feedback(input: Input<'feedback'>) {
    unwrap(await this.memory.recordFeedback(input));
  }
}

function summary({ graph, ...reasonlet }: Reasonlet): Summary {
  return { ...reasonlet, steps: graph.nodes.length };
}

function listed({ reasonlet, metrics }: ReasonletWithMetrics): Listed {
  return { ...summary(reasonlet), metrics };
}

function listedPage(page: Page<ReasonletWithMetrics>): Page<Listed> {
  return { ...page, items: page.items.map(listed) };
}

function ranked({ reasonlet, score, evidence }: Match): Ranked {
  return { ...summary(reasonlet), score, evidence };
}
