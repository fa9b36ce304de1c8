export const TOOLS = Array.from({ length: 24 }, (_, index) => `tool_${index}`);

const RESULT = JSON.stringify({ data: 'x'.repeat(1_000) });
const CONVERSATIONS_PER_TOPIC = 20;

/**
 * The nth of a history of `size` conversations, or from `size` on a new one on a known topic. It
 * has two turns and five steps, which its topic decides. On each topic, every fifth conversation
 * fails, and every tenth first meets a tool's error.
 */
export function conversation(n: number, size: number) {
  const topics = Math.ceil(size / CONVERSATIONS_PER_TOPIC);
  const [topic, repeat] = [n % topics, Math.floor(n / topics)];
  const steps = [0, 1, 2 + (topic % 10), 12 + (Math.floor(topic / 10) % 10), 22 + (topic % 2)];
  const calls = steps.map((step) => ({
    tool: TOOLS[step]!,
    input: { id: `${n}` },
    output: RESULT,
    failed: false,
  }));
  // Spread over the history, since a lesson fades once its error has stopped.
  const errors =
    (topic + repeat) % 10 === 1
      ? [{ ...calls[1]!, output: `Error: no record ${n}`, failed: true }]
      : [];

  const question = `help with topic${topic} and kind${topic} in case${n}`;
  const turns = [
    { question, calls: calls.slice(0, 3).toSpliced(1, 0, ...errors) },
    { question: `use option${n % 7} for topic${topic}`, calls: calls.slice(3) },
  ];
  return { subjectId: `person-${n}`, success: repeat % 5 !== 4, question, turns };
}

export type Conversation = ReturnType<typeof conversation>;

export const history = (size: number) =>
  Array.from({ length: size }, (_, n) => conversation(n, size));

/** As `learn` takes it, with messages in the OpenAI chat format. */
export function asLog({ subjectId, success, turns }: Conversation) {
  const messages = turns.flatMap(({ question, calls }, turn) => [
    { role: 'user', content: question },
    ...calls.flatMap(({ tool: name, input, output }, index) => {
      const id = `call-${turn}-${index}`;
      return [
        {
          role: 'assistant',
          tool_calls: [{ id, function: { name, arguments: JSON.stringify(input) } }],
        },
        { role: 'tool', tool_call_id: id, content: output },
      ];
    }),
    { role: 'assistant', content: 'Anything else?' },
  ]);
  return { subjectId, success, messages };
}
