// The app that wrote the fixtures. Each `make.ts`, under its release, and today's tests load this
// file, so what it computes must never change.
import { createHash } from 'node:crypto';
import { unwrap } from 'nestjs-mnemosyne';

export const scope = 'acme';
const dimensions = 64;

/** Texts are as similar as the words that they share. */
function embedText(text) {
  const vector = Array(dimensions).fill(0);
  for (const word of text.toLowerCase().match(/\p{L}+/gu) ?? [text]) {
    const bytes = createHash('sha512').update(word).digest();
    bytes.forEach((byte, index) => (vector[index] += byte - 127.5));
  }
  return vector;
}

const ownerOf = ({ scope, subjectId = '' }) => `${scope}/${subjectId}/`;

export const OPTIONS = {
  dimensions,
  embedder: { model: 'words', embed: async (texts) => texts.map(embedText) },
  /** Decodes only for the scope and subject that it encoded for. */
  payloadCodec: {
    encode: (text, owner) => Buffer.from(ownerOf(owner) + text).toString('base64'),
    decode(encoded, owner) {
      const text = Buffer.from(encoded, 'base64').toString();
      if (!text.startsWith(ownerOf(owner))) throw new Error('wrong key');
      return text.slice(ownerOf(owner).length);
    },
  },
};

export const AGENT_OPTIONS = { source: 'desk', success: () => true };

/** A chain of tool calls, from their names with spaces between. */
export function chain(steps) {
  const tools = steps.split(' ');
  return {
    nodes: tools.map((tool, index) => ({ id: `n${index}`, type: 'tool', tool })),
    edges: tools.slice(1).map((_, index) => ({ from: `n${index}`, to: `n${index + 1}` })),
  };
}

export function run(subjectId, question, success = true) {
  return { scope, question, outcome: { success }, provenance: { source: 'desk', subjectId } };
}

/** One turn of an agent. Each call is a step of its own. */
export async function takeTurn(agent, input, { question, tools, calls, ...ending }) {
  const turn = agent.run(input);
  await turn.begin({ question, tools });
  turn.end({ status: 'finished', steps: calls.map((call) => [call]), ...ending });
  return turn.captured;
}

/** What the read methods answer about these Reasonlets and executions, as JSON. */
export async function readBack({ store, executions }, scope, reasonletIds, executionIds) {
  const answers = { reasonlets: {}, executions: {} };
  for (const reasonletId of reasonletIds) {
    answers.reasonlets[reasonletId] = unwrap(await store.get({ scope, reasonletId }));
  }
  for (const executionId of executionIds) {
    const ref = { scope, executionId };
    answers.executions[executionId] = {
      execution: unwrap(await executions.get(ref)),
      position: (await executions.position(ref)).value,
      inputs: (await executions.inputs(ref)).value,
    };
  }
  return JSON.parse(JSON.stringify(answers));
}
