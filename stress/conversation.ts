import { createHash, randomUUID } from 'node:crypto';
import type { CaptureReport, ToolCall } from 'nestjs-mnemosyne/agent';
import type { Client } from './client.js';
import { LEAVER, MARKER, parentOf, SCOPES } from './setting.js';

const PEOPLE = [`${LEAVER} a`, `${LEAVER} b`, `${LEAVER} c`, 'stayer a', 'stayer b'];
export const TOPICS = [
  'refund my kettle',
  'track my parcel',
  'change my address',
  'close my account',
];
export const TOOL_NAMES = [
  'find',
  'check',
  'refund',
  'track',
  'update',
  'close',
  'notify',
  'escalate',
];
export const TOOLS = Object.fromEntries(TOOL_NAMES.map((name) => [name, ['order']]));
/** An outage, a lost race, an erase, and a task with a turn that a killed process took with it. */
const EXPECTED_DROPS = ['Unavailable', 'Conflict', 'InvalidState', 'lost_turn'];
const ANY_MARKER = new RegExp(MARKER);

/** Errors keep letters, and lose digits to the mask. */
const inLetters = (hex: string) => hex.replace(/\d/g, (digit) => 'ghijklmnop'[Number(digit)]!);

export const markerOf = (name: string = randomUUID()) =>
  `zq${inLetters(createHash('sha256').update(name).digest('hex').slice(0, 12))}`;

export const hasMarker = (text: string) => ANY_MARKER.test(text);

/** Each era has people of its own, so that an erase is seldom covered up by a later one. */
export const personOf = (client: Client, number = Math.floor(client.random() * PEOPLE.length)) =>
  `${PEOPLE[number % PEOPLE.length]} ${client.era}`;

export const someLeaver = (client: Client) => personOf(client, client.pick([0, 1, 2]));

/** A message and the calls that it leads to. Its marker is in every text. */
export function someTurn(
  client: Client,
  topic = client.pick(TOPICS),
  tools = TOOL_NAMES.slice(0, 2),
) {
  const { scope, era } = client;
  const marker = markerOf();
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

export type SpokenTurn = ReturnType<typeof someTurn>;

export function noteCapture(client: Client, report: CaptureReport): void {
  client.answered('reason' in report ? `${report.status} as ${report.reason}` : report.status);
  if (report.status === 'dropped' && !EXPECTED_DROPS.includes(report.reason))
    throw new Error(`dropped a capture as ${report.reason}`);
  const id = report.executionId;
  if (id) client.acknowledge({ kind: 'execution', id });
  if ('verdict' in report) client.acknowledge({ kind: 'end', id, value: 'completed' });
}

/** Call it once their capture has begun, so that every later erase must take them. */
export function noteWords(client: Client, words: { marker: string }[], subject?: string): void {
  const at = new Date();
  for (const { marker } of words) client.acknowledge({ kind: 'words', value: marker, subject, at });
}

/** Takes all that memory told a model in one turn. */
export function checkPrompt(client: Client, prompt: string): void {
  if (hasMarker(prompt)) throw new Error("put a person's words in a prompt");
  if (SCOPES.some((scope) => scope !== client.scope && prompt.includes(`${scope} `)))
    throw new Error("showed another scope's lesson");
  if (new Set(prompt.match(/edition -?\d+/g)).size > 1)
    throw new Error('showed parts of two playbooks');
  if (prompt.includes('<instructions>')) {
    if (!parentOf(client.scope)) throw new Error('showed a playbook that it does not inherit');
    client.saw('instructions shown');
  }
  for (const part of new Set(prompt.match(/<guidance>|<memory>|At this point/g)))
    client.answered(part);
}
