import type { ToolCall } from 'nestjs-mnemosyne/agent';
import { messagesOf } from './formats.js';
import type { Format } from './formats.js';

/** Enough for a check on each topic. */
export const CONVERSATIONS_PER_TOPIC = 20;

export const range = (count: number) => [...Array(count).keys()];

/** Two tools that all topics share, and three of each. */
export const toolsFor = (topics: number) => [
  ...['find_user', 'get_account'],
  ...range(topics).flatMap((topic) => [`get_${topic}`, `check_${topic}`, `update_${topic}`]),
];

export const requestOn = (topic: number) => `help with topic${topic} and kind${topic}`;

/**
 * The nth conversation of a shop: two turns of five calls. Every fifth on a topic skips its check
 * and fails, and every tenth first meets a tool's error.
 */
export function conversation(n: number, topics: number) {
  const [topic, repeat] = [n % topics, Math.floor(n / topics)];
  const [email, userId, orderId] = [`person${n}@example.com`, `U-${n}`, `W-${n}`];
  const success = repeat % 5 !== 4;
  const call = (tool: string, input: object, result: object = {}): ToolCall => ({
    tool,
    input,
    output: JSON.stringify({ ...result, note: 'x'.repeat(1_000) }),
  });
  const account = call('get_account', { userId }, { orders: [orderId] });
  const lookUps = [
    call('find_user', { email }, { userId }),
    ...((topic + repeat) % 10 === 1 ? [{ ...account, output: 'Error: busy', failed: true }] : []),
    account,
    call(`get_${topic}`, { orderId }),
  ];
  const changes = [call(`check_${topic}`, { orderId }), call(`update_${topic}`, { orderId })];
  const turns = [
    { question: `${requestOn(topic)}, I am ${email}`, calls: lookUps },
    { question: `use option${n % 7} for topic${topic}`, calls: changes.slice(success ? 0 : 1) },
  ];
  return { subjectId: `person-${n}`, success, question: turns[0]!.question, turns };
}

export function logOf(n: number, topics: number, format?: Format) {
  const { subjectId, success, turns } = conversation(n, topics);
  return { subjectId, success, messages: messagesOf(turns, format) };
}
