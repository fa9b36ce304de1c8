import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import { Declined, invalid } from './failure.js';
import type { Failure } from './failure.js';

/** How often progress is printed when standard error is not a terminal. */
const LOG_EVERY_MS = 5_000;

/** Results go to standard output. Progress, questions and errors go to standard error. */
export class Terminal {
  private shown: { phase: string; at: number } | undefined;

  constructor(
    private readonly flags: () => { json?: boolean },
    private readonly signal: AbortSignal,
  ) {}

  get json(): boolean {
    return this.flags().json === true;
  }

  /** With an `error`, only a part of the work was done. */
  result(value: unknown, lines: string[], error?: Failure): void {
    this.clearProgress();
    const text = this.json ? JSON.stringify({ ok: !error, value, error }) : lines.join('\n');
    process.stdout.write(`${text}\n`);
    if (error && !this.json) this.failure(error);
  }

  failure(error: Failure): void {
    this.clearProgress();
    if (this.json) process.stdout.write(`${JSON.stringify({ ok: false, error })}\n`);
    else process.stderr.write(`error: ${error.message}\n`);
  }

  /** Says something that is no part of the result. */
  note(line: string): void {
    this.clearProgress();
    process.stderr.write(`${line}\n`);
  }

  progress(phase: string, detail = ''): void {
    const { stderr } = process;
    const line = detail ? `${phase}: ${detail}` : phase;
    const at = performance.now();
    if (stderr.isTTY) {
      this.clearProgress();
      // A line that wraps could not be redrawn.
      stderr.write(line.slice(0, (stderr.columns || 80) - 1));
    } else if (phase === this.shown?.phase && at - this.shown.at < LOG_EVERY_MS) {
      return;
    } else {
      stderr.write(`${line}\n`);
    }
    this.shown = { phase, at };
  }

  /** Throws unless the user agrees. Without a terminal, that takes `--yes`. */
  async confirm(question: string, { yes }: { yes?: boolean }): Promise<void> {
    if (yes) return;
    if (!process.stdin.isTTY) {
      throw invalid('this command asks first, and there is no terminal to ask on: add --yes');
    }
    this.clearProgress();
    const prompt = createInterface({ input: process.stdin, output: process.stderr });
    const closed = once(prompt, 'close').then(() => undefined);
    const asked = prompt.question(`${question} [y/N] `, { signal: this.signal });
    // Ctrl+C and Ctrl+D close the prompt, which is a no.
    const answer = await Promise.race([asked.catch(() => undefined), closed]);
    prompt.close();
    if (answer === undefined) process.stderr.write('\n');
    if (!/^\s*y(es)?\s*$/i.test(answer ?? ''))
      throw new Declined('not confirmed; nothing was changed');
  }

  private clearProgress(): void {
    if (this.shown && process.stderr.isTTY) {
      process.stderr.cursorTo(0);
      process.stderr.clearLine(0);
    }
    this.shown = undefined;
  }
}
