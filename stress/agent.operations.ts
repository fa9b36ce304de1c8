import { randomBytes } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { CaptureReport, Ending, RunInput, ToolCall } from 'nestjs-mnemosyne/agent';
import type { Client } from './client.js';
import { LEAVER, MARKER, parentOf, SCOPES } from './setting.js';

const TICKETS_PER_ERA = 12;
const PEOPLE = [`${LEAVER} a`, `${LEAVER} b`, `${LEAVER} c`, 'stayer a', 'stayer b'];
const TOPICS = ['refund my kettle', 'track my parcel', 'change my address', 'close my account'];
const TOOL_NAMES = ['find', 'check', 'refund', 'track', 'update', 'close', 'notify', 'escalate'];
const TOOLS = Object.fromEntries(TOOL_NAMES.map((name) => [name, ['order']]));
/** An outage, a lost race, an erase, and a task with a turn that a killed process took with it. */
const EXPECTED_DROPS = ['Unavailable', 'Conflict', 'InvalidState', 'lost_turn'];

/** Errors keep letters, and lose digits to the mask. */
const inLetters = (hex: string) => hex.replace(/\d/g, (digit) => 'ghijklmnop'[Number(digit)]!);

/** Each era has people of its own, so that an erase is seldom covered up by a later one. */
const personOf = (client: Client, number = Math.floor(client.random() * PEOPLE.length)) =>
  `${PEOPLE[number % PEOPLE.length]} ${client.era}`;

/** A message and the calls that it leads to. Its marker is in every text. */
function someTurn(client: Client, topic = client.pick(TOPICS), tools = TOOL_NAMES.slice(0, 2)) {
  const { scope, era } = client;
  const marker = `zq${inLetters(randomBytes(6).toString('hex'))}`;
  const call = (tool: string, output: unknown) => [{ tool, input: { order: marker }, output }];
  const errors = [
    `Error: ${scope} has no ${inLetters(era.toString(16))} form for ${marker}`,
    `Error: ${scope} declined the card of mister${marker}`,
  ];
  const steps: ToolCall[][] = [...tools, TOOL_NAMES[2 + TOPICS.indexOf(topic)]!]
    .filter(() => client.chance(0.8))
    .flatMap((tool) => [
      ...(client.chance(0.25) ? [call(tool, client.pick(errors))] : []),
      ...(client.chance(0.9) ? [call(tool, { note: marker })] : []),
    ]);
  const answer = `${client.chance(0.75) ? 'Done' : 'Sorry'}, ${marker}`;
  return { marker, question: `${scope}/please ${topic} ${marker}`, steps, answer };
}

type SpokenTurn = ReturnType<typeof someTurn>;

function note(client: Client, report: CaptureReport): void {
  client.answered('reason' in report ? `${report.status} as ${report.reason}` : report.status);
  if (report.status === 'dropped' && !EXPECTED_DROPS.includes(report.reason))
    throw new Error(`dropped a capture as ${report.reason}`);
  const id = report.executionId;
  if (id) client.acknowledge({ kind: 'execution', id });
  if ('verdict' in report) client.acknowledge({ kind: 'end', id, value: 'completed' });
}

/** Call it once their capture has begun, so that every later erase must take them. */
function said(client: Client, turns: SpokenTurn[], subject: string | undefined) {
  const at = new Date();
  for (const { marker } of turns) client.acknowledge({ kind: 'words', value: marker, subject, at });
}

/** Drives one call of an agent, as an integration would, and reads each of its prompts. */
async function play(client: Client, input: RunInput, turn: SpokenTurn, history?: SpokenTurn[]) {
  const { question, steps, answer } = turn;
  const run = client.app.agent.run(input);
  said(client, [...(history ?? []), turn], input.subjectId);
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
  note(client, report);

  const prompt = prompts.join();
  if (new RegExp(MARKER).test(prompt)) throw new Error("put a person's words in a prompt");
  if (SCOPES.some((scope) => scope !== client.scope && prompt.includes(`${scope} `)))
    throw new Error("showed another scope's lesson");
  if (prompt.includes('<instructions>') && !parentOf(client.scope))
    throw new Error('showed a playbook that the scope does not inherit');
  for (const part of new Set(prompt.match(/<instructions>|<guidance>|<memory>|At this point/g)))
    client.answered(part);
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
  note(client, report);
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
  said(client, turns, subjectId);
  for (const report of await Promise.all(reports)) note(client, report);
}

/** An evaluator's lesson holds a marker, so it is never approved. */
export async function reviewLesson(client: Client) {
  const { scope } = client;
  const { store } = client.app;
  const page = await client.call((options) => store.listLessons({ scope, limit: 5 }, options));
  const lesson = client.pick(page?.items ?? []);
  if (!lesson) return;
  const approves = lesson.origin === 'error' && client.chance(0.7);
  const decision = approves ? 'approveLesson' : 'retireLesson';
  await client.call((options) => store[decision]({ scope, lessonId: lesson.id }, options));
}

export const someLeaver = (client: Client) => personOf(client, client.pick([0, 1, 2]));
