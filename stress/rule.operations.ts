import type { AgentRun, ToolCall } from 'nestjs-mnemosyne/agent';
import type { Client } from './client.js';
import {
  checkPrompt,
  hasMarker,
  markerOf,
  noteCapture,
  noteWords,
  personOf,
  TOOL_NAMES,
} from './conversation.js';
import { LEARNING_SCOPE, LOOK_UPS, SCOPES, VOLATILE_SCOPE, WRITTEN_CHECK } from './setting.js';

const SHOP_TOOLS = {
  get_account: ['accountId'],
  get_order: ['orderId'],
  check_policy: ['orderId'],
  issue_refund: ['orderId'],
  [WRITTEN_CHECK.needs]: ['orderId'],
  [WRITTEN_CHECK.tool]: ['orderId'],
};

/** Begins the run. Gives whether memory was read in time, since only then must a check hold. */
async function begin(client: Client, run: AgentRun, opening: Parameters<AgentRun['begin']>[0]) {
  const { agent } = client.app;
  const { skippedRecalls } = agent.stats;
  checkPrompt(client, (await run.begin(opening)) ?? '');
  return agent.stats.skippedRecalls === skippedRecalls;
}

/** A turn in a shop, which makes the look-ups that memory asks for and obeys its holds. */
class ShopTurn {
  readonly steps: ToolCall[][] = [];
  readonly accountId: string;
  readonly orderIds: string[];

  constructor(
    private readonly client: Client,
    private readonly run: AgentRun,
    private readonly marker: string,
    account: string,
  ) {
    this.accountId = `${account}_0`;
    this.orderIds = [`${marker}-1`, `${marker}-2`];
  }

  /** The model's call, unless it has the result already. Gives whether the call was held. */
  async call(tool: string, input: Record<string, string>): Promise<boolean> {
    await this.prefetch();
    const call = { tool, input };
    if (this.hasMade(call)) return false;
    const hold = await this.run.check(call, this.steps);
    if (hold) {
      checkPrompt(this.client, hold);
      const isWritten = hold.includes('The operator requires');
      this.client.saw(isWritten ? 'held by a written check' : 'held by a learned check');
    }
    this.steps.push([{ ...call, ...(hold ? { output: hold, held: true } : this.resultOf(tool)) }]);
    return hold !== undefined;
  }

  count(mark: 'prefetched' | 'held'): number {
    return this.steps.flat().filter((call) => call[mark]).length;
  }

  private async prefetch(): Promise<void> {
    const { client, run, steps } = this;
    const source = client.scope === LEARNING_SCOPE ? 'a learned' : 'an inherited';
    const own: unknown[] = [this.accountId, ...this.orderIds];
    for (let calls; (calls = await run.prefetch(steps)).length > 0;) {
      for (const call of calls) {
        if (!LOOK_UPS.includes(call.tool)) throw new Error('prefetched a tool that is not listed');
        if (!Object.values(call.input).every((value) => own.includes(value)))
          throw new Error('prefetched with an argument from another conversation');
        if (this.hasMade(call)) throw new Error('prefetched a call that was made before');
        client.saw(`prefetched by ${source} rule`);
      }
      steps.push(calls.map((call) => ({ ...call, ...this.resultOf(call.tool) })));
    }
  }

  private hasMade({ tool, input }: ToolCall): boolean {
    const isSame = (made: ToolCall) =>
      made.tool === tool && JSON.stringify(made.input) === JSON.stringify(input);
    return this.steps.flat().some((made) => !made.held && isSame(made));
  }

  /** An account has the person's id as a key, which a path to the orders must not keep. */
  private resultOf(tool: string) {
    const orders = this.orderIds.map((id) => ({ id }));
    const account = { wallets: { [this.accountId]: { orders } } };
    return { output: tool === 'get_account' ? account : { note: this.marker } };
  }
}

/** Plays a model that looks up an account and its orders, and often skips a step before it pays. */
export async function serveRefund(client: Client) {
  const scope = (client.scope = client.pick([client.scope, LEARNING_SCOPE]));
  const subjectId = client.chance(0.5) ? personOf(client) : undefined;
  // A person's id comes up in all their runs, as a constant would.
  const [marker, account] = [markerOf(), markerOf(subjectId && `${scope} ${subjectId}`)];
  const run = client.app.agent.run({ scope, subjectId, runId: client.token() });
  noteWords(client, [{ marker }, { marker: account }], subjectId);
  const turn = new ShopTurn(client, run, marker, account);
  const question = `${scope}/pay back the orders of ${turn.accountId}`;
  const wasRead = await begin(client, run, { question, tools: SHOP_TOOLS });

  await turn.call('get_account', { accountId: turn.accountId });
  for (const orderId of turn.orderIds) await turn.call('get_order', { orderId });
  const [order, otherOrder] = turn.orderIds.map((orderId) => ({ orderId }));

  let isChecked = client.chance(0.65);
  if (!isChecked) isChecked = await turn.call('issue_refund', order!);
  if (isChecked) {
    await turn.call('check_policy', order!);
    await turn.call('issue_refund', order!);
  }

  const { tool, needs } = WRITTEN_CHECK;
  if (client.chance(0.5)) {
    await turn.call(needs, otherOrder!);
    const isHeldTwice = (await turn.call(tool, order!)) && (await turn.call(tool, order!));
    if (wasRead && !isHeldTwice) throw new Error('let a call break a written check');
    await turn.call(needs, order!);
    if (await turn.call(tool, order!)) throw new Error('held a call that met its check');
  }

  run.end({ status: 'finished', steps: turn.steps, answer: isChecked ? 'Done' : 'Sorry' });
  const report = await run.captured;
  noteCapture(client, report);
  if (report.status !== 'stored') return;
  const value = `${turn.count('prefetched')} ${turn.count('held')}`;
  client.acknowledge({ kind: 'own calls', id: report.executionId, value });
}

/** Writes a check on a tool of the client's own, and retires it. Each must count from the next turn. */
export async function toggleCheck(client: Client) {
  const { app } = client;
  const scope = (client.scope = client.pick(SCOPES.filter((name) => name !== VOLATILE_SCOPE)));
  const [tool, needs] = [`pay_${client.number}`, 'sign_in'];
  async function expectHold(isInForce: boolean) {
    const run = app.agent.run({ scope, runId: client.token() });
    const opening = { question: `${scope}/pay me`, tools: { [tool]: [], [needs]: [] } };
    const wasRead = await begin(client, run, opening);
    const isHeld = (await run.check({ tool }, [])) !== undefined;
    run.end({ status: 'aborted' });
    await run.captured;
    if (isHeld && !isInForce) throw new Error('held a call by a retired check');
    if (wasRead && isInForce && !isHeld) throw new Error('let a call break a new check');
  }

  const added = await client.call((options) => app.store.addCheck({ scope, tool, needs }, options));
  await expectHold(true);
  await client.call((options) => app.store.retireRule({ scope, ruleId: added!.ruleId }, options));
  await expectHold(false);
}

/** Decides only on the chats' tools, so that the shop's rules stay learned ones. */
export async function reviewRule(client: Client) {
  const { scope } = client;
  const { store } = client.app;
  const page = await client.call((options) => store.listRules({ scope }, options));
  if (hasMarker(JSON.stringify(page))) throw new Error("listed a person's value in a rule");
  const rule = client.pick(page!.items.filter(({ tool }) => TOOL_NAMES.includes(tool)));
  if (!rule) return;
  const decision = client.pick(['approveRule', 'retireRule'] as const);
  await client.call((options) => store[decision]({ scope, ruleId: rule.id }, options));
}
