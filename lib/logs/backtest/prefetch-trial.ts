import type { AgentContext } from '../../agent/agent.context.js';
import { AgentRun } from '../../agent/agent.run.js';
import { canonicalJson } from '../../model/json.js';
import type { ToolCall, Turn } from '../../transcript/transcript.js';
import type { LoggedConversation } from '../read-log.js';
import type { PrefetchFigures, ShownLookUps } from './backtest.types.js';

/** Logs seldom hold all that a request begins with: the system prompt and the tools' definitions. */
const LEAST_PREAMBLE_CHARACTERS = 12_000;

export class PrefetchTally {
  modelCalls = 0;
  onlyLookUps = 0;
  saved = 0;
  inputBefore = 0;
  inputAfter = 0;
  readonly byTool = new Map<string, { lookUps: number; used: number }>();

  addLookUp(tool: string, isUsed: boolean): void {
    const { lookUps = 0, used = 0 } = this.byTool.get(tool) ?? {};
    this.byTool.set(tool, { lookUps: lookUps + 1, used: used + Number(isUsed) });
  }

  get figures(): PrefetchFigures {
    const { modelCalls, onlyLookUps, saved, inputBefore, inputAfter } = this;
    const byTool = [...this.byTool].map(([tool, counts]) => ({ tool, ...counts }));
    const sumOf = (count: 'lookUps' | 'used') => byTool.reduce((sum, it) => sum + it[count], 0);
    return {
      ...{ modelCalls, onlyLookUps, saved, lookUps: sumOf('lookUps'), used: sumOf('used') },
      inputChange: inputBefore === 0 ? null : inputAfter / inputBefore - 1,
      byTool: byTool.sort((a, b) => b.used - a.used),
    };
  }
}

/** Replays conversations as they would have gone with prefetch, if the model had made the same calls. */
export class PrefetchTrial {
  private readonly context: AgentContext;
  private readonly sizes = new Map<string, { calls: number; characters: number }>();

  constructor(
    context: AgentContext,
    private readonly tools: readonly string[],
    /** After a call of such a tool, what was looked up before it is out of date. */
    private readonly isChanging: (tool: string) => boolean,
  ) {
    const recall = { ...context.settings.recall, automatic: false };
    this.context = { ...context, settings: { ...context.settings, prefetch: [...tools], recall } };
  }

  /** Notes how large each tool's results are, since the log has none for a look-up that is not used. */
  measure({ turns }: LoggedConversation): void {
    for (const call of callsIn(turns)) {
      const { calls = 0, characters = 0 } = this.sizes.get(call.tool) ?? {};
      this.sizes.set(call.tool, { calls: calls + 1, characters: characters + sizeOf([call]) });
    }
  }

  /** Gives what memory would have looked up before each recorded model call. */
  async replay(
    scope: string,
    { turns, tools, system, schemas }: LoggedConversation,
    tallies: PrefetchTally[],
    signal: AbortSignal,
  ): Promise<ShownLookUps[]> {
    const toCome = callsIn(turns);
    // Such a log does not show which calls the model would have made.
    if (toCome.some(({ prefetched }) => prefetched)) return [];

    const shown: ShownLookUps[] = [];
    const history: Turn[] = [];
    const upToDate = new Set<ToolCall>();
    const preamble = Math.max(LEAST_PREAMBLE_CHARACTERS, system.length);
    const size = { before: preamble, after: preamble };
    for (const { question, steps: recorded, answer } of turns) {
      size.before += question.length;
      size.after += question.length;
      const steps: ToolCall[][] = [];
      const run = new AgentRun(this.context, { scope });
      run.open({ question, history: [...history], tools, system, schemas, signal });

      for (const response of recorded) {
        const before: ShownLookUps['lookUps'] = [];
        for (let lookUps; (lookUps = await run.prefetch(steps)).length > 0;) {
          const made = lookUps.map((lookUp): ToolCall => {
            const same = toCome.find((call) => isSame(call, lookUp));
            if (same) upToDate.add(same);
            for (const tally of tallies) tally.addLookUp(lookUp.tool, same !== undefined);
            before.push({ tool: lookUp.tool, input: lookUp.input, used: same !== undefined });
            // With no result to go by, nothing may build on it.
            const output = 'x'.repeat(this.meanSizeOf(lookUp.tool));
            return same ? { ...same, prefetched: true } : { ...lookUp, output, failed: true };
          });
          steps.push(made);
          size.after += sizeOf(made);
        }

        toCome.splice(0, response.length);
        const left = response.filter((call) => !upToDate.has(call));
        const isSaved = response.length > 0 && left.length === 0;
        shown.push({ lookUps: before, saved: isSaved });
        const onlyLooksUp =
          response.length > 0 && response.every((it) => this.tools.includes(it.tool));
        for (const tally of tallies) {
          tally.modelCalls++;
          tally.onlyLookUps += Number(onlyLooksUp);
          tally.saved += Number(isSaved);
          tally.inputBefore += size.before;
          tally.inputAfter += isSaved ? 0 : size.after;
        }
        size.before += sizeOf(response);
        size.after += sizeOf(left);
        if (!isSaved) steps.push(left);
        if (left.some(({ tool }) => this.isChanging(tool))) upToDate.clear();
      }
      run.end({ status: 'finished' });
      size.before += answer.length;
      size.after += answer.length;
      history.push({ question, steps });
    }
    return shown;
  }

  private meanSizeOf(tool: string): number {
    const { calls = 1, characters = 0 } = this.sizes.get(tool) ?? {};
    return Math.round(characters / calls);
  }
}

const callsIn = (turns: Required<Turn>[]) => turns.flatMap(({ steps }) => steps.flat());

function isSame(a: ToolCall, b: ToolCall): boolean {
  return a.tool === b.tool && textOf(a.input ?? {}) === textOf(b.input ?? {});
}

function sizeOf(calls: ToolCall[]): number {
  return calls.reduce(
    (sum, { tool, input, output }) =>
      sum + tool.length + textOf(input).length + textOf(output).length,
    0,
  );
}

function textOf(value: unknown): string {
  try {
    return typeof value === 'string' ? value : canonicalJson(value);
  } catch {
    // It is nested too deeply, and so is no look-up's input.
    return '';
  }
}
