import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { BenchAgent, Memories } from '../agents/agent.js';
import { langGraphMemory } from '../agents/langgraph.js';
import { mastraMemory } from '../agents/mastra.js';
import { mnemosyneMemory } from '../agents/mnemosyne.js';
import { DELAYS_MS, Stage } from '../agents/stage.js';
import type { Tally } from '../agents/stage.js';
import { cachedMiniLm } from '../support/cached-minilm.js';
import { answeredTurns, readRecordings } from '../support/recordings.js';
import type { Recording } from '../support/recordings.js';
import { printTable, progress } from '../support/report.js';
import { sum } from '../support/timing.js';
import { shuffled } from '../support/vectors.js';

/** One conversation with a memory, and in the same framework without it. */
interface Pair {
  memory: string;
  own: Tally;
  bare: Tally;
}

/** With no memory, the model must be called for each recorded response with calls, and each answer. */
function requireAsRecorded(recording: Recording, { modelCalls, toolCalls }: Tally): void {
  const turns = answeredTurns(recording);
  const responses = turns.flatMap(({ steps }) => steps.filter((calls) => calls.length > 0));
  if (modelCalls !== responses.length + turns.length || toolCalls !== responses.flat().length) {
    throw new Error(`The replay of ${recording.place} differs from its recording.`);
  }
}

async function replayWithEach(stage: Stage, agents: Memories['agents'], recording: Recording) {
  const all = new Map(agents.flatMap((it) => [it, it.bare]).map((it) => [it.name, it]));
  const tallies = new Map<string, Tally>();
  for (const agent of shuffled<BenchAgent>([...all.values()], recording.key)) {
    tallies.set(agent.name, await stage.replay(agent, recording));
  }
  return agents.map(({ name, bare }): Pair => {
    requireAsRecorded(recording, tallies.get(bare.name)!);
    return { memory: name, own: tallies.get(name)!, bare: tallies.get(bare.name)! };
  });
}

async function replayFile(stage: Stage, size: number): Promise<Pair[]> {
  const { name, conversations } = stage.file;
  const laterFolds = conversations.filter(({ fold }) => fold > 0);
  const memories: Memories[] = [];
  try {
    progress(`${name}: learning`);
    memories.push(await mnemosyneMemory(stage));
    memories.push(await langGraphMemory(stage, laterFolds));
    memories.push(await mastraMemory(stage, laterFolds));
    progress(`${name}: replaying`);
    const pairs: Pair[] = [];
    for (const recording of conversations.slice(0, size)) {
      // The peers are slow to run, and add much the same to any turn, so they get one fold.
      const chosen = recording.fold === 0 ? memories : memories.slice(0, 1);
      const agents = chosen.flatMap((memory) => memory.agents);
      pairs.push(...(await replayWithEach(stage, agents, recording)));
    }
    return pairs;
  } finally {
    for (const memory of memories) await memory.close();
  }
}

const percent = (share: number) => `${(100 * share).toFixed(1)}%`;

function toRows(pairs: Pair[]) {
  return [...new Set(pairs.map(({ memory }) => memory))].map((name) => {
    const its = pairs.filter(({ memory }) => memory === name);
    const total = (side: 'own' | 'bare', key: keyof Tally) => sum(its.map((it) => it[side][key]));
    const change = (key: keyof Tally) => {
      const share = total('own', key) / total('bare', key) - 1;
      return (share > 0 ? '+' : '') + percent(share);
    };
    const pair = (key: keyof Tally, unit = 1) =>
      (['own', 'bare'] as const)
        .map((side) => (total(side, key) / its.length / unit).toFixed(2))
        .join('/');
    const addedToTurn = (key: keyof Tally) =>
      (total('own', key) - total('bare', key)) / total('own', 'turns');
    if (total('own', 'reminded') === 0) throw new Error(`${name} recalled nothing.`);
    return {
      Memory: name,
      Conversations: its.length,
      'Seconds waited': pair('waitedMs', 1_000),
      Waiting: change('waitedMs'),
      Slower: percent(its.filter((it) => it.own.waitedMs > it.bare.waitedMs).length / its.length),
      'Model calls': pair('modelCalls'),
      'Tool calls': pair('toolCalls'),
      'Embedder calls': total('own', 'embedderCalls') / its.length,
      'Input size': change('inputCharacters'),
      'ms added before a turn': addedToTurn('beforeMs'),
      'And after': addedToTurn('afterMs'),
    };
  });
}

/** Replays each file of recorded conversations in the folder, or the first `size` of each. */
export async function compareConversations(folder: string, cache: string, size = Infinity) {
  const vectorsOf = cachedMiniLm(cache);
  const { model, tool, embedder } = DELAYS_MS;
  console.log(
    `\nThe model takes ${model} ms, a tool ${tool} and the embedder ${embedder}. Figures are ` +
      'means for a conversation, and a pair is with memory and then without.',
  );
  const all: Pair[] = [];
  for (const file of readdirSync(folder).filter((name) => name.endsWith('.jsonl'))) {
    const stage = new Stage(await readRecordings(join(folder, file)), vectorsOf);
    const pairs = await replayFile(stage, size);
    printTable(stage.file.name, toRows(pairs));
    all.push(...pairs);
  }
  printTable('All files', toRows(all));
}
