import { digestOf } from '../../model/json.js';
import { MnemosyneException } from '../../model/result.js';
import type { DeclaredTools } from '../../transcript/transcript.js';
import type { LoggedConversation } from '../read-log.js';

/** Reads a log from its start, in batches. It must give the same conversations each time. */
export type LogReader = () => AsyncIterable<LoggedConversation[]>;

/**
 * A log whose tasks are dealt to the folds in turn, as they first appear. Lines are of one task if
 * they share a `task` or a key, or if one is a copy or an earlier state of the other.
 */
export class FoldedLog {
  readonly size: { conversations: number; succeeded: number; tasks: number; folds: number };
  private readonly tasks = new Groups();
  private readonly foldOfTask = new Map<string, number>();
  private readonly allTools = new Map<string, readonly string[]>();

  private constructor(
    readonly read: LogReader,
    folds: number,
  ) {
    this.size = { conversations: 0, succeeded: 0, tasks: 0, folds };
  }

  /** Reads the log through, so that a bad line is found before anything is embedded. */
  static async open(read: LogReader, folds: number): Promise<FoldedLog> {
    const log = new FoldedLog(read, folds);
    const { size, tasks, foldOfTask } = log;
    const lines: string[] = [];
    for await (const batch of read()) {
      for (const conversation of batch) lines.push(log.add(conversation));
    }
    // An earlier state may stand anywhere in the log, so all must be known first.
    for await (const batch of read()) {
      for (const conversation of batch) {
        const logged = statesOf(conversation).filter((state) => tasks.has(state));
        tasks.join([lineOf(conversation), ...logged]);
      }
    }
    for (const task of lines.map((line) => tasks.groupOf(line))) {
      if (!foldOfTask.has(task)) foldOfTask.set(task, size.tasks++ % folds);
    }
    return log;
  }

  get toolNames(): string[] {
    return [...this.allTools.keys()];
  }

  foldOf(conversation: LoggedConversation): number {
    const fold = this.foldOfTask.get(this.tasks.groupOf(lineOf(conversation)));
    if (fold !== undefined) return fold;
    throw new MnemosyneException('Validation', 'the log changed while it was read');
  }

  /** Offered only the tools that a conversation went on to call, memory would know the answer. */
  toolsOf({ tools, declaresTools }: LoggedConversation): DeclaredTools {
    return declaresTools ? tools : Object.fromEntries(this.allTools);
  }

  private add(conversation: LoggedConversation): string {
    const { task, success, tools } = conversation;
    const line = lineOf(conversation);
    this.tasks.join([line, ...(task ? [`task ${task}`] : []), ...statesOf(conversation).slice(-1)]);
    this.size.conversations++;
    if (success) this.size.succeeded++;
    for (const name of Object.keys(tools)) this.allTools.set(name, []);
    return line;
  }
}

const lineOf = ({ key }: LoggedConversation) => `line ${key}`;

/** A digest of the conversation as it stood after each call and each result. */
function statesOf({ turns }: LoggedConversation): string[] {
  const states: string[] = [];
  let state = '';
  for (const { question, steps } of turns) {
    state = digestOf([state, question]);
    for (const calls of steps) {
      const made = calls.map(({ tool, input }) => [tool, input]);
      const results = calls.flatMap(({ output }) => (output === undefined ? [] : [[output]]));
      for (const event of [...made, ...results]) states.push((state = stateAfter(state, event)));
    }
  }
  return states;
}

function stateAfter(state: string, event: unknown): string {
  try {
    return digestOf([state, event]);
  } catch {
    // A value that is nested too deeply. Without it, lines can only be more alike.
    return digestOf([state]);
  }
}

/** Disjoint sets of names. */
class Groups {
  private readonly parents = new Map<string, string>();

  has(name: string): boolean {
    return this.parents.has(name);
  }

  join(names: string[]): void {
    const groups = names.map((name) => this.groupOf(name));
    for (const group of groups) this.parents.set(group, groups.at(-1)!);
  }

  groupOf(name: string): string {
    const below: string[] = [];
    for (let parent; (parent = this.parents.get(name) ?? name) !== name; name = parent) {
      below.push(name);
    }
    for (const member of below) this.parents.set(member, name);
    return name;
  }
}
