import { statSync } from 'node:fs';
import type { DeclaredTools } from '../../transcript/transcript.js';
import { invalid } from '../failure.js';
import { count } from '../format.js';
import { readLog } from '../../logs/read-log.js';
import type { LoggedConversation, LogOptions } from '../../logs/read-log.js';
import { openSource } from '../source.js';

/** A line without a task is one of its own. Its copies share it, so none is tried on itself. */
const taskOf = ({ task, key }: LoggedConversation) => task ?? key;

/** A log whose tasks are dealt to the folds in turn, as they first appear. */
export class FoldedLog {
  readonly size: { conversations: number; succeeded: number; tasks: number; folds: number };
  private readonly foldOfTask = new Map<string, number>();
  private readonly allTools = new Map<string, readonly string[]>();

  private constructor(
    private readonly file: string,
    private readonly options: LogOptions,
    folds: number,
    private readonly signal: AbortSignal,
  ) {
    this.size = { conversations: 0, succeeded: 0, tasks: 0, folds };
  }

  /** Reads the file through, so that a bad line is found before anything is embedded. */
  static async open(file: string, options: LogOptions, folds: number, signal: AbortSignal) {
    if (file === '-' || statSync(file, { throwIfNoEntry: false })?.isFile() === false) {
      throw invalid('backtest reads its input more than once, so that must be a regular file');
    }
    const log = new FoldedLog(file, options, folds, signal);
    for await (const batch of log.read()) batch.forEach((conversation) => log.add(conversation));
    const { tasks } = log.size;
    if (tasks < folds)
      throw invalid(`${file} has ${count(tasks, 'task')}, too few for ${folds} folds`);
    return log;
  }

  async *read() {
    yield* readLog(await openSource(this.file, this.signal), this.options);
  }

  get toolNames(): string[] {
    return [...this.allTools.keys()];
  }

  foldOf(conversation: LoggedConversation): number {
    const fold = this.foldOfTask.get(taskOf(conversation));
    if (fold === undefined) throw invalid(`${this.file} changed while it was read`);
    return fold;
  }

  /** Offered only the tools that a conversation went on to call, memory would know the answer. */
  toolsOf({ tools, declaresTools }: LoggedConversation): DeclaredTools {
    return declaresTools ? tools : Object.fromEntries(this.allTools);
  }

  private add(conversation: LoggedConversation): void {
    const { size, foldOfTask } = this;
    const task = taskOf(conversation);
    if (!foldOfTask.has(task)) foldOfTask.set(task, size.tasks++ % size.folds);
    size.conversations++;
    if (conversation.success) size.succeeded++;
    for (const name of Object.keys(conversation.tools)) this.allTools.set(name, []);
  }
}
