import { Inject, Injectable } from '@nestjs/common';
import type { Execution } from '../model/execution.js';
import { unwrap } from '../model/result.js';
import { MnemosyneBinding } from '../module/mnemosyne.binding.js';
import type { Page } from '../store/store.types.js';
import type { ProcedureEntry } from '../store/supervision.types.js';
import { ConsoleAccess } from './console.access.js';
import { ConsoleInheritance } from './console.inheritance.js';
import type { ConsoleAction } from './console.options.js';
import { explainRecall } from './explain-recall.js';
import { definitionOf, previewOf, saveDefinition } from './definition-editing.js';
import { commonestErrors, lessonsById } from './lesson-queries.js';
import { overlay } from './overlay.js';
import type { Input, Listed, Operation, Output, Run } from './protocol.js';
import { summary } from './summary.js';
import { countWaiting } from './waiting.js';

export const REQUIRED_ACTIONS: Record<Operation, ConsoleAction> = {
  session: 'read',
  activity: 'read',
  impact: 'read',
  list: 'read',
  queue: 'read',
  waiting: 'read',
  inherited: 'read',
  inheritedInstructions: 'read',
  get: 'read',
  graph: 'read',
  lineage: 'read',
  runs: 'readRuns',
  run: 'readRuns',
  runQuestion: 'readQuestions',
  questions: 'readQuestions',
  recall: 'recall',
  approve: 'review',
  reject: 'review',
  retire: 'retire',
  feedback: 'feedback',
  rename: 'rename',
  adopt: 'define',
  definition: 'edit',
  preview: 'edit',
  saveDefinition: 'edit',
  tools: 'read',
  lessons: 'readLessons',
  toolErrors: 'readLessons',
  runLessons: 'readLessons',
  addLesson: 'writeLessons',
  rewriteLesson: 'writeLessons',
  approveLesson: 'reviewLessons',
  retireLesson: 'reviewLessons',
  rules: 'read',
  addCheck: 'writeChecks',
  approveRule: 'reviewRules',
  retireRule: 'reviewRules',
};

type Handlers = {
  [Name in Operation]: (input: Input<Name>, request: unknown) => Promise<Output<Name>>;
};

/** What the page can ask for. The store and the memory check each input. */
@Injectable()
export class ConsoleOperations implements Handlers {
  constructor(
    @Inject(MnemosyneBinding) private readonly mnemosyne: MnemosyneBinding,
    @Inject(ConsoleAccess) private readonly access: ConsoleAccess,
    @Inject(ConsoleInheritance) private readonly inheritance: ConsoleInheritance,
  ) {}

  async session({ scope }: Input<'session'>, request: unknown) {
    return {
      scopes: await this.access.suggestedScopes(request),
      actions: await this.access.allowedActions(request, scope),
      parent: await this.inheritance.parentOf(scope),
    };
  }

  async activity({ scope, since }: Input<'activity'>) {
    const { days, failing } = unwrap(
      await this.mnemosyne.store.activity({ scope, since: new Date(since) }),
    );
    return {
      days,
      failing: failing.map(({ reasonlet, ...counts }) => ({ ...summary(reasonlet), ...counts })),
    };
  }

  async impact({ scope, since }: Input<'impact'>) {
    return unwrap(await this.mnemosyne.store.impact({ scope, since: new Date(since) }));
  }

  async list(input: Input<'list'>) {
    return listedPage(unwrap(await this.mnemosyne.store.listProcedures(input)));
  }

  async queue(input: Input<'queue'>) {
    return listedPage(
      unwrap(await this.mnemosyne.store.list({ ...input, status: 'pending_review' })),
    );
  }

  async waiting({ scope }: Input<'waiting'>, request: unknown) {
    const withLessons = await this.access.offers(request, scope, 'readLessons');
    return countWaiting(this.mnemosyne.store, scope, withLessons);
  }

  async inherited({ scope }: Input<'inherited'>, request: unknown) {
    return this.inheritance.list(scope, await this.access.offers(request, scope, 'readLessons'));
  }

  async inheritedInstructions({ scope, key }: Input<'inheritedInstructions'>) {
    return { text: (await this.inheritance.procedure(scope, key))?.instructions };
  }

  async get(input: Input<'get'>) {
    return listed(unwrap(await this.mnemosyne.store.get(input)));
  }

  async graph({ scope, reasonletId, baseId }: Input<'graph'>) {
    const graphOf = async (reasonletId: string) =>
      unwrap(await this.mnemosyne.store.get({ scope, reasonletId })).reasonlet.graph;
    return overlay(await graphOf(reasonletId), baseId ? await graphOf(baseId) : undefined);
  }

  async lineage(input: Input<'lineage'>) {
    return listedPage(unwrap(await this.mnemosyne.store.lineage(input)));
  }

  async runs({ since, ...input }: Input<'runs'>) {
    const query = { ...input, since: since === undefined ? undefined : new Date(since) };
    const page = unwrap(await this.mnemosyne.store.listExecutions(query));
    return { ...page, items: page.items.map(toRun) };
  }

  async run(input: Input<'run'>) {
    const { question, metadata, result, failure, ...run } = unwrap(
      await this.mnemosyne.executions.get(input),
    );
    return toRun(run);
  }

  /** A run that was recorded whole keeps its question as the cue that it taught, until it is marked as failed. */
  async runQuestion({ scope, executionId }: Input<'runQuestion'>) {
    const { question, reasonletId } = unwrap(
      await this.mnemosyne.executions.get({ scope, executionId }),
    );
    if (question !== null || !reasonletId) return { question };
    const cues = await this.mnemosyne.store.listQuestions({ scope, reasonletId, executionId });
    return { question: unwrap(cues).items[0]?.question ?? null };
  }

  async questions(input: Input<'questions'>) {
    return unwrap(await this.mnemosyne.store.listQuestions(input));
  }

  async recall(input: Input<'recall'>, request: unknown) {
    const mayReadQuestions = await this.access.offers(request, input.scope, 'readQuestions');
    return explainRecall(this.mnemosyne.services.recaller, input, mayReadQuestions);
  }

  async approve(input: Input<'approve'>) {
    await this.inheritance.protectVersion(input);
    unwrap(await this.mnemosyne.memory.approve(input));
  }

  async reject(input: Input<'reject'>) {
    unwrap(await this.mnemosyne.memory.reject(input));
  }

  async retire(input: Input<'retire'>) {
    await this.inheritance.protectVersion(input);
    unwrap(await this.mnemosyne.memory.retire(input));
  }

  async feedback(input: Input<'feedback'>) {
    unwrap(await this.mnemosyne.memory.recordFeedback(input));
  }

  async rename(input: Input<'rename'>) {
    unwrap(await this.mnemosyne.store.rename(input));
  }

  async adopt({ scope, reasonletId, key, name, questions }: Input<'adopt'>) {
    await this.inheritance.protectKey(scope, key);
    const { graph, intent } = unwrap(
      await this.mnemosyne.store.get({ scope, reasonletId }),
    ).reasonlet;
    const definition = { scope, key, name, questions, graph, intent: intent ?? undefined };
    unwrap(await this.mnemosyne.memory.define({ ...definition, adopts: reasonletId }));
  }

  definition(input: Input<'definition'>) {
    return definitionOf(this.mnemosyne, input);
  }

  preview(input: Input<'preview'>) {
    return Promise.resolve({ text: previewOf(input) });
  }

  async saveDefinition(input: Input<'saveDefinition'>) {
    await this.inheritance.protectKey(input.scope, input.key);
    return saveDefinition(this.mnemosyne, input);
  }

  async tools(input: Input<'tools'>) {
    return { tools: unwrap(await this.mnemosyne.store.listTools(input)) };
  }

  async lessons(input: Input<'lessons'>) {
    return unwrap(await this.mnemosyne.store.listLessons(input));
  }

  toolErrors({ scope }: Input<'toolErrors'>) {
    return commonestErrors(this.mnemosyne.store, scope);
  }

  async runLessons(input: Input<'runLessons'>) {
    const { record } = unwrap(await this.mnemosyne.executions.get(input));
    const advice = record?.advice.flatMap(({ shown, withheld }) => [shown, withheld]) ?? [];
    return lessonsById(
      this.mnemosyne.store,
      input.scope,
      advice.flatMap((part) => part?.lessons ?? []),
    );
  }

  async addLesson({ scope, text, tool, reasonletId }: Input<'addLesson'>) {
    unwrap(await this.mnemosyne.memory.addLesson({ scope, text, tool, reasonletId }));
  }

  async rewriteLesson(input: Input<'rewriteLesson'>, request: unknown) {
    await this.access.require(request, input.scope, 'reviewLessons');
    unwrap(await this.mnemosyne.memory.addLesson(input));
  }

  async approveLesson(input: Input<'approveLesson'>) {
    unwrap(await this.mnemosyne.store.approveLesson(input));
  }

  async retireLesson(input: Input<'retireLesson'>) {
    unwrap(await this.mnemosyne.store.retireLesson(input));
  }

  async rules(input: Input<'rules'>) {
    return unwrap(await this.mnemosyne.store.listRules(input));
  }

  async addCheck(input: Input<'addCheck'>) {
    unwrap(await this.mnemosyne.memory.addCheck(input));
  }

  async approveRule(input: Input<'approveRule'>) {
    await this.inheritance.protectRule(input);
    unwrap(await this.mnemosyne.store.approveRule(input));
  }

  async retireRule(input: Input<'retireRule'>) {
    await this.inheritance.protectRule(input);
    unwrap(await this.mnemosyne.store.retireRule(input));
  }
}

/** Keeps a value from the page's rewriting of invisible characters. */
const exact = (value: unknown) => encodeURIComponent(JSON.stringify(value));

function listed({ reasonlet, metrics, versions }: ProcedureEntry): Listed {
  return { ...summary(reasonlet), exactName: exact(reasonlet.name), metrics, versions };
}

function listedPage(page: Page<ProcedureEntry>): Page<Listed> {
  return { ...page, items: page.items.map(listed) };
}

function toRun(run: Execution): Run {
  return { ...run, exactFeedback: exact(run.feedback) };
}
