import type { ExecutionRef } from 'nestjs-mnemosyne';
import { someGraph, someQuestion, someReasonlet } from './capture.operations.js';
import type { Call, Client } from './client.js';
import { SUBJECTS } from './setting.js';

const CONVERSATIONS_PER_ERA = 25;

/** Starts or resumes one of the conversations that all clients share. */
async function resume(client: Client, parent?: ExecutionRef): Promise<ExecutionRef | undefined> {
  const { scope } = client;
  const number = Math.floor(client.random() * CONVERSATIONS_PER_ERA);
  const key = `${scope}/conversation ${client.era} ${number}`;
  const input = {
    scope,
    reasonletId: client.chance(0.8) ? someReasonlet(client).reasonletId : undefined,
    question: someQuestion(client).question,
    provenance: { source: scope, runId: key, subjectId: SUBJECTS[number % SUBJECTS.length] },
    position: null,
    parentExecutionId: parent?.executionId,
    idempotencyKey: key,
  };
  const started = await client.call((options) => client.app.executions.start(input, options));
  if (started) client.acknowledge({ kind: 'execution', id: started.executionId });
  return started && { scope, ...started };
}

function inConversation(work: (client: Client, run: ExecutionRef) => Promise<unknown>) {
  return async (client: Client) => {
    const run = await resume(client);
    if (run) await work(client, run);
  };
}

export const startChild = inConversation(resume);

export const step = inConversation(async (client, run) => {
  const { executions } = client.app;
  const at = await client.call((options) => executions.position(run, options));
  if (!at) return;
  const token = client.token();
  const entry = { ...run, ordinal: at.nextOrdinal, input: token, position: token };
  const stepped = await client.call((options) => executions.step(entry, options));
  if (stepped?.status !== 'active') return;
  client.acknowledge({ kind: 'step', id: run.executionId, ordinal: entry.ordinal, value: token });
});

export const end = inConversation(async (client, run) => {
  const { executions } = client.app;
  const graph = client.chance(0.4) ? someGraph(client) : undefined;
  const completion = {
    ...run,
    graph,
    outcome: { success: client.chance(0.7) },
    impersonal: client.chance(0.6),
  };
  const ended = await client.call(
    client.pick<Call<{ status: string }>>([
      (options) => executions.complete(completion, options),
      (options) => executions.fail({ ...run, failure: 'timed out' }, options),
      (options) => executions.cancel(run, options),
    ]),
  );
  // Only a failure can be undone.
  if (!ended || ended.status === 'failed') return;
  client.acknowledge({ kind: 'end', id: run.executionId, value: ended.status });
});

export const reopen = inConversation((client, run) =>
  client.call((options) => client.app.executions.reopen(run, options)),
);

export const moveTo = inConversation((client, run) => {
  const move = { ...run, ...someReasonlet(client) };
  return client.call((options) => client.app.executions.moveTo(move, options));
});

export const judge = inConversation((client, run) => {
  const feedback = { ...run, worked: client.chance(0.5) };
  return client.call((options) => client.app.store.recordFeedback(feedback, options));
});

export const inspect = inConversation(async (client, run) => {
  const { executions, store } = client.app;
  const log = await client.call((options) => executions.inputs(run, options));
  if (log?.some(({ ordinal }, index) => ordinal !== index))
    throw new Error('read a log with a gap');

  const reasonlet = someReasonlet(client);
  await client.call(
    client.pick<Call<unknown>>([
      (options) => executions.get(run, options),
      (options) => executions.children(run, options),
      (options) => executions.countOn(reasonlet, options),
      (options) => executions.list({ scope: run.scope, idleSince: new Date() }, options),
      (options) => store.listExecutions(reasonlet, options),
    ]),
  );
});
