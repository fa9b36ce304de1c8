import { setTimeout as delay } from 'node:timers/promises';
import type { Ending, RunInput } from 'nestjs-mnemosyne/agent';
import type { Client } from './client.js';
import {
  checkPrompt,
  noteCapture,
  noteWords,
  personOf,
  someTurn,
  TOOL_NAMES,
  TOOLS,
  TOPICS,
} from './conversation.js';
import type { SpokenTurn } from './conversation.js';
import { REMOTE_TOOL } from './setting.js';

const TICKETS_PER_ERA = 12;

/** Drives one call of an agent, as an integration would, and reads each of its prompts. */
async function play(client: Client, input: RunInput, turn: SpokenTurn, history?: SpokenTurn[]) {
  const { question, steps, answer } = turn;
  const run = client.app.agent.run(input);
  noteWords(client, [...(history ?? []), turn], input.subjectId);
  const prompts = [await run.begin({ question, history, tools: TOOLS })];
  for (let done = 1; done <= steps.length; done++) {
    await delay(client.pick([0, 0, 10, 200]));
    prompts.push(await run.advise(steps.slice(0, done)));
  }
  const status = client.chance(0.85)
    ? 'finished'
    : client.pick<Ending['status']>(['cut_short', 'error', 'aborted']);
  run.end({ status, steps, answer });
  const report = await run.captured;
  noteCapture(client, report);
  checkPrompt(client, prompts.join());
  return report;
}

/** A conversation with no task, whose history comes with each turn. */
export async function chat(client: Client) {
  const { scope } = client;
  const subjectId = client.chance(0.9) ? personOf(client) : undefined;
  const history: SpokenTurn[] = [];
  do {
    const turn = someTurn(client);
    await play(client, { scope, subjectId, runId: client.token() }, turn, history);
    history.push(turn);
  } while (client.chance(0.4));
}

/** One of the tasks that all clients share. */
function someTicket(client: Client) {
  const number = Math.floor(client.random() * TICKETS_PER_ERA);
  return { number, task: `${client.scope}/ticket ${client.era} ${number}` };
}

/** Mostly a turn of the ticket's owner, and otherwise a guest's or an anonymous one. */
export async function takeTurn(client: Client) {
  const { number, task } = someTicket(client);
  const owner = personOf(client, number);
  const subjectId = client.pick([owner, owner, owner, personOf(client), undefined]);
  const turn = someTurn(client, TOPICS[number % TOPICS.length], [client.pick(TOOL_NAMES)]);
  const report = await play(client, { scope: client.scope, subjectId, task, runId: task }, turn);
  if (report.status !== 'appended') return;

  const id = report.executionId;
  client.acknowledge({ kind: 'turn', id, value: turn.marker });
  for (const { tool, output } of turn.steps.flat()) {
    if (typeof output !== 'string') client.acknowledge({ kind: 'call', id, value: tool });
  }
}

export async function finishTask(client: Client) {
  const { scope } = client;
  const { task } = someTicket(client);
  const ending = client.pick([
    { outcome: { success: true } },
    { answer: 'Done' },
    { answer: 'Sorry' },
  ]);
  const report = await client.app.agent.finishTask({ scope, task, ...ending });
  noteCapture(client, report);
  const { executionId } = report;
  if (!executionId || client.chance(0.5)) return;
  const feedback = { scope, executionId, worked: client.chance(0.5) };
  await client.call((options) => client.app.store.recordFeedback(feedback, options));
}

/** Sends one log twice at once. */
export async function learn(client: Client) {
  const subjectId = personOf(client);
  const turns = [someTurn(client), someTurn(client)];
  const messages = turns.flatMap(({ question, steps, marker }) => [
    { role: 'user', content: question },
    ...steps.flat().flatMap(({ tool: name, input, output }, index) => {
      const id = `${marker} ${index}`;
      const call = { id, function: { name, arguments: JSON.stringify(input) } };
      const content = typeof output === 'string' ? output : JSON.stringify(output);
      return [
        { role: 'assistant', tool_calls: [call] },
        { role: 'tool', tool_call_id: id, content },
      ];
    }),
  ]);
  const log = { scope: client.scope, subjectId, messages, tools: TOOLS };
  const input = { ...log, success: client.chance(0.7), idempotencyKey: client.token() };
  const reports = [client.app.agent.learn(input), client.app.agent.learn(input)];
  noteWords(client, turns, subjectId);
  for (const report of await Promise.all(reports)) noteCapture(client, report);
}

/** An evaluator's lesson holds a marker, so it is never approved. */
export async function reviewLesson(client: Client) {
  const { scope } = client;
  const { store } = client.app;
  const page = await client.call((options) => store.listLessons({ scope, limit: 5 }, options));
  const lesson = client.pick(page?.items ?? []);
  if (!lesson || lesson.tool === REMOTE_TOOL) return;
  const approves = lesson.origin === 'error' && client.chance(0.7);
  const decision = approves ? 'approveLesson' : 'retireLesson';
  await client.call((options) => store[decision]({ scope, lessonId: lesson.id }, options));
}
