import { randomUUID } from 'node:crypto';
import type { Graph, RememberReceipt, RunReceipt } from 'nestjs-mnemosyne';
import { graphOf, vectorOf } from '../test/support/fixtures.js';
import type { Client } from './client.js';
import { parentOf, SUBJECTS } from './setting.js';

/** Longer than other writers wait for a lock on the server. */
const SLOW_TRANSACTION_MS = 400;

const upTo = (count: number) => [...Array(count).keys()];

export function someGraph(client: Client): Graph {
  return {
    ...graphOf(`tool${client.era + client.pick(upTo(10))}`),
    properties: { scope: client.scope },
  };
}

export function someReasonlet(client: Client) {
  const { scope } = client;
  return { scope, reasonletId: client.pick(client.reasonlets.in(scope)) ?? randomUUID() };
}

export function someQuestion(client: Client) {
  const question = `${client.scope}/question ${client.pick(upTo(100))}`;
  return { question, embedding: vectorOf(question) };
}

export function someRun(client: Client) {
  const { scope } = client;
  const runId = client.token();
  const provenance = { source: scope, runId, subjectId: client.pick(SUBJECTS) };
  return {
    scope,
    provenance,
    idempotencyKey: runId,
    outcome: { success: client.chance(0.7) },
    ...someQuestion(client),
  };
}

function someCapture(client: Client) {
  const parentId = client.chance(0.5) ? someReasonlet(client).reasonletId : undefined;
  return { ...someRun(client), graph: someGraph(client), parentId, impersonal: client.chance(0.6) };
}

function noteRun(client: Client, receipt?: RunReceipt | RememberReceipt, at?: Date): void {
  if (!receipt) return;
  client.acknowledge({ kind: 'execution', id: receipt.executionId, at });
  client.ownRuns.add(client.scope, receipt.executionId);
  if ('reasonletId' in receipt) client.reasonlets.add(client.scope, receipt.reasonletId);
}

export async function remember(client: Client, holdMs = 0) {
  const { embedding: _, ...capture } = someCapture(client);
  const requireReview = client.chance(0.2);
  let at: Date | undefined;
  const receipt = await client.call(
    (options) => {
      const remembering = client.app.memory.remember(capture, { ...options, requireReview });
      at = new Date();
      return remembering;
    },
    { holdMs },
  );
  noteRun(client, receipt, at);
}

export const rememberSlowly = (client: Client) => remember(client, SLOW_TRANSACTION_MS);

/** Outside any transaction: one that held several captures would choose its own lock order. */
export async function rememberMany(client: Client) {
  const captures = upTo(4).map(() => someCapture(client));
  const results = await client.app.store.rememberMany(captures);
  for (const [index, capture] of captures.entries()) {
    const first = [results[index]];
    noteRun(
      client,
      await client.call(
        async (options) => first.pop() ?? client.app.store.remember(capture, options),
      ),
    );
  }
}

export async function recordExecution(client: Client) {
  const run = { ...someRun(client), ...someReasonlet(client) };
  noteRun(client, await client.call((options) => client.app.store.recordExecution(run, options)));
}

export async function recordFeedback(client: Client) {
  const { scope } = client;
  const executionId = client.pick(client.ownRuns.in(scope)) ?? randomUUID();
  const worked = client.chance(0.5);
  // A try whose answer was lost may count, though the run or the process is gone by the next one.
  client.acknowledge({ kind: 'verdict', id: executionId });
  const accepted = await client.call(async (options) => {
    const result = await client.app.store.recordFeedback({ scope, executionId, worked }, options);
    return result.ok ? { ok: true, value: true } : result;
  });
  if (accepted) client.acknowledge({ kind: 'verdict', id: executionId, value: String(worked) });
}

export async function define(client: Client) {
  const { scope } = client;
  const key = client.pick(['one', 'two']);
  const definition = {
    scope,
    key,
    name: key,
    graph: someGraph(client),
    cues: [someQuestion(client)],
  };
  const receipt = await client.call((options) => client.app.store.define(definition, options));
  if (receipt) client.reasonlets.add(scope, receipt.reasonletId);
}

export async function review(client: Client) {
  const ref = someReasonlet(client);
  const decision = client.pick(['approve', 'approve', 'reject', 'retire'] as const);
  await client.call((options) => client.app.store[decision](ref, options));
}

export async function read(client: Client) {
  const { scope, app } = client;
  const { question, embedding } = someQuestion(client);
  const ref = someReasonlet(client);
  const reads = [
    () => client.call((options) => app.memory.recall({ scope, question }, options)),
    () => client.call((options) => app.store.search({ scope, embedding, limit: 5 }, options)),
    async () =>
      (await client.call((options) => app.store.list({ scope, limit: 5 }, options)))?.items,
    async () => (await client.call((options) => app.store.lineage(ref, options)))?.items,
    async () => [await client.call((options) => app.store.get(ref, options))],
  ];
  for (const found of (await client.pick(reads)()) ?? []) {
    if (!found) continue;
    // An erased graph names no scope.
    const { scope: owner = scope, learned } = found.reasonlet.graph.properties ?? {};
    if (owner !== scope && (owner !== parentOf(scope) || learned))
      throw new Error("read another scope's Reasonlet");
    if (client.chance(0.2)) client.reasonlets.add(scope, found.reasonlet.id);
  }
}
