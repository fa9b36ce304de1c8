import { AgentsError, MaxTurnsExceededError, Runner, RunState } from '@openai/agents';
import { OpenAIResponsesModel, StreamedRunResult } from '@openai/agents';
import type { Agent, AgentInputItem, AgentOutputType, CallModelInputFilter } from '@openai/agents';
import type { FunctionTool, IndividualRunOptions, Model, ModelRequest } from '@openai/agents';
import type { NonStreamRunOptions, RunContext, RunErrorHandler } from '@openai/agents';
import type { RunResult, Tool } from '@openai/agents';
import { statusAfter, sumOfKnown } from '../../agent/index.js';
import type { AgentRun, Briefing, Ending } from '../../agent/index.js';
import { AdvisedRequests, isKeptByOpenAi } from './advised-requests.js';
import { interceptMembers, withHooks } from './agent-hooks.js';
import type { AgentHooks } from './agent-hooks.js';
import { Conversation, isCall, toRequest } from './conversation.js';
import { reportErrors, watchServer } from './mcp-errors.js';
import { observedModel } from './observed-model.js';
import type { Exchange, ModelObserver } from './observed-model.js';
import { lookUpsBefore } from './prefetch.js';
import { hold, isFunctionTool, KnownTools } from './tools.js';
import { TurnLimit } from './turn-limit.js';

export type Options = IndividualRunOptions<unknown, Agent>;
export type Input = string | AgentInputItem[] | State;
type State = RunState<unknown, Agent>;
type Handler = RunErrorHandler<unknown, Agent>;
type AnyAgent = Agent<unknown, AgentOutputType>;
type Result = RunResult<unknown, AnyAgent> | StreamedRunResult<unknown, AnyAgent>;

/** Follows one run of the SDK, from agent to agent. */
export class ObservedRun implements AgentHooks, ModelObserver {
  agent: Agent | undefined;
  mustGoOn = false;

  private readonly requests = new AdvisedRequests();
  private readonly conversation = new Conversation(
    ({ name, callId }) => this.context?.isToolApproved({ toolName: name, callId }) === false,
  );
  private options: Options = {};
  private resumed: State | undefined;
  private context: RunContext | undefined;
  private limit: TurnLimit | undefined;
  private isOpen = false;
  private readonly known = new KnownTools();
  /** Copies of the current agent's function tools, for one model call. */
  private tools: FunctionTool[] = [];
  /** Set from the input filter until the response. An agent that a tool runs finds it unset. */
  private awaitsResponse = false;
  /** Kept for the SDK's retries of one model call. */
  private briefing: Briefing | undefined;
  private tokens: number | undefined;
  private handled: Error | undefined;

  constructor(private readonly run: AgentRun) {
    run.claim();
  }

  async start(host: Runner, agent: Agent, input: Input, options: Options = {}) {
    try {
      this.options = options;
      const resumed = (this.resumed = input instanceof RunState ? input : undefined);
      if (this.run.mayPrefetch) this.limit = TurnLimit.of(options.maxTurns, resumed);
      this.follow(resumed?.currentAgent ?? agent);
      const observed = {
        ...options,
        ...(this.limit && { maxTurns: this.limit.forSdk }),
        callModelInputFilter: this.filter(
          options.callModelInputFilter ?? host.config.callModelInputFilter,
        ),
        errorHandlers: this.errorHandlers(),
      } as NonStreamRunOptions<unknown, Agent>;
      const runner = this.runnerFor(host);
      const result = (await withHooks(this, () => runner.run(agent, input, observed))) as Result;
      if (result instanceof StreamedRunResult) {
        if (this.limit) result.maxTurns = this.limit.ofHost;
        result.completed
          .then(() => this.finish(result))
          .catch((error: unknown) => this.fail(error));
      } else this.finish(result);
      return result;
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  wrapModel(model: Model, name?: string): Model {
    // Its name is private, but is not needed: the Responses API takes look-ups for any model.
    const isResponsesApi = model instanceof OpenAIResponsesModel;
    return observedModel(model, this, name ?? (isResponsesApi ? '' : undefined));
  }

  wrapTools(tools: Tool[], context: RunContext): Tool[] {
    const copies = tools.map((tool) => (isFunctionTool(tool) ? { ...tool } : tool));
    this.context = context;
    this.tools = copies.filter(isFunctionTool);
    this.known.add(tools);
    const { mcpServers, tools: own } = this.agent!;
    mcpServers.forEach(watchServer);
    for (const tool of this.tools.filter(({ name }) => !own.some((it) => it.name === name))) {
      reportErrors(tool, (callId) => this.conversation.noteError(callId));
    }
    return copies;
  }

  async exchange(original: ModelRequest, modelName?: string): Promise<Exchange | AgentInputItem[]> {
    if (!this.awaitsResponse) return { request: original, onResponse: () => Promise.resolve() };
    const { run, conversation, tools, context } = this;
    if (!this.briefing) {
      const next = { modelName, request: original, tools, context: context! };
      const lookUps = await lookUpsBefore(next, run, conversation.steps);
      this.mustGoOn = lookUps.length > 0;
      if (this.mustGoOn) {
        this.limit?.notePrefetch();
        await this.addResponse(lookUps);
        return lookUps;
      }
    }
    this.briefing ??= await run.brief(conversation.steps);
    const { request, noteResponse } = this.requests.advise(original, this.briefing);
    return {
      request,
      onResponse: ({ output, usage }) => {
        this.tokens = sumOfKnown([this.tokens, usage.inputTokens, usage.outputTokens]);
        noteResponse(output);
        return this.addResponse(output);
      },
    };
  }

  keepAlive(): void {
    this.run.keepAlive();
  }

  /** The host's runner, with a provider whose models are observed. Its listeners hear as before. */
  private runnerFor(host: Runner): Runner {
    const { modelProvider } = host.config;
    const getModel = async (name?: string) =>
      this.wrapModel(await modelProvider.getModel(name), name ?? '');
    const { model } = host.config;
    const runner = new Runner({
      ...host.config,
      model: typeof model === 'object' ? this.wrapModel(model) : model,
      modelProvider: { getModel },
    });
    runner.emit = (type, ...values) => {
      if (type === 'agent_start') this.follow(values[1] as Agent);
      return host.emit(type, ...values);
    };
    return runner;
  }

  private follow(agent: Agent): void {
    interceptMembers(agent);
    this.agent = agent;
    this.known.addHandoffs(agent);
  }

  /** Only reads. What a filter returns is saved in the session, so advice is added at the model. */
  private filter(hostFilter: CallModelInputFilter | undefined): CallModelInputFilter {
    const filter: CallModelInputFilter = (step) => {
      this.read(step.modelData.input, step.modelData.instructions);
      this.limit?.beginTurn();
      this.awaitsResponse = true;
      return hostFilter ? hostFilter(step) : step.modelData;
    };
    filter.preserveInputIdentity = hostFilter ? hostFilter.preserveInputIdentity : true;
    return filter;
  }

  /** Notes the errors that a handler may turn into an answer, such as the limit of turns. */
  private errorHandlers() {
    const { errorHandlers = {} } = this.options;
    const all = { ...errorHandlers, maxTurns: errorHandlers.maxTurns ?? errorHandlers.default };
    const noting =
      (handler: Handler | undefined): Handler =>
      (input) => {
        const { error, runData } = input;
        if (error instanceof MaxTurnsExceededError) error.state ??= runData.state;
        this.read(runData.history);
        this.handled = error;
        return handler?.(input);
      };
    return Object.fromEntries(Object.entries(all).map(([kind, each]) => [kind, noting(each)]));
  }

  /** Takes all items at first, and after that only new results, since a handoff may filter the rest. */
  private read(items: AgentInputItem[], system?: string): void {
    const { conversation, known, resumed } = this;
    if (this.isOpen) return conversation.addLatestResults(items, known.handoffs);
    this.isOpen = true;
    const { conversationId = resumed?._conversationId } = this.options;
    const { previousResponseId = resumed?._previousResponseId } = this.options;
    const isPartial = isKeptByOpenAi({ conversationId, previousResponseId });
    if (isPartial) conversation.addGap();
    conversation.addItems(isPartial && resumed ? resumed.history : items);
    // A resumed run may end with the approved call, before the SDK has listed any tools.
    if (!this.context) known.add(this.agent!.tools);
    this.run.open({
      ...conversation.opening,
      tools: known.declared,
      schemas: known.schemas,
      uncheckedTools: [...known.handoffs],
      system,
      signal: this.options.signal,
    });
  }

  private async addResponse(response: AgentInputItem[]): Promise<void> {
    this.awaitsResponse = false;
    this.briefing = undefined;
    const active = this.tools.map(({ name }) => name);
    for (const call of response.filter(isCall)) {
      const tool = this.tools.find(({ name }) => name === call.name);
      const text = tool && (await this.run.check(toRequest(call), this.conversation.steps, active));
      if (!text) continue;
      hold(tool, call.callId, text);
      this.mustGoOn = true;
    }
    this.conversation.addItems(response);
  }

  private finish(result: Result): void {
    this.limit?.restore(result.state);
    if (result instanceof StreamedRunResult && result.cancelled) return this.end('aborted');
    if (this.handled) return this.fail(this.handled);
    this.read(result.history);
    if (result.interruptions.length > 0) return this.end('paused');
    const output: unknown = result.finalOutput;
    this.end('finished', typeof output === 'string' ? output : JSON.stringify(output));
  }

  private fail(error: unknown): void {
    if (error instanceof AgentsError) this.limit?.restore(error.state);
    this.end(error instanceof MaxTurnsExceededError ? 'cut_short' : statusAfter(error));
  }

  private end(status: Ending['status'], answer?: string): void {
    const { conversation, known, tokens } = this;
    this.agent = undefined;
    this.awaitsResponse = false;
    this.run.end({ status, ...conversation.ending, tools: known.declared, answer, tokens });
  }
}
