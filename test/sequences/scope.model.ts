import { MnemosyneException } from 'nestjs-mnemosyne';

// What one scope should hold, in plain objects. Each write is told the store's answer, from which
// it takes new ids and nothing else. Time is a number that the test moves on.

export function refuse(code): never {
  throw new MnemosyneException(code, 'refused by the model');
}

export const finished = (run) => run.status !== 'active';

/** `s` or `f`, in capitals when judged. */
function letterOf({ agent, evaluator, human }) {
  const letter = (human ?? evaluator ?? agent) ? 's' : 'f';
  return (human ?? evaluator) === undefined ? letter : letter.toUpperCase();
}

export const succeeded = (run) => /s/i.test(letterOf(run));

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- rows gain fields as they go
type Row = any;

/** The rows, and what every kind of write does to them. */
export class ScopeModel {
  now = 0;
  reasonlets: Row[] = [];
  executions: Row[] = [];
  cues: Row[] = [];
  definitions = new Map();
  spentKeys = new Set();

  protected reasonlet(id) {
    return this.reasonlets.find((each) => each.id === id) ?? refuse('NotFound');
  }

  protected execution(id) {
    return this.executions.find((each) => each.id === id) ?? refuse('NotFound');
  }

  protected drop(list: 'reasonlets' | 'executions' | 'cues', condition) {
    const gone = this[list].filter(condition);
    this[list] = this[list].filter((each) => !gone.includes(each));
    for (const each of this[list]) if (gone.includes(each.parent)) each.parent = undefined;
    return gone;
  }

  protected findOrCreate({ graph, parentId, ...fields }, id) {
    const parent = parentId && this.reasonlet(parentId);
    const { tool } = graph.nodes[0];
    const known = this.reasonlets.find((each) => each.tool === tool);
    if (known) return { reasonlet: known, kind: 'execution_only' };

    const lineage = parent?.lineage ?? id;
    const versions = this.reasonlets.filter((each) => each.lineage === lineage);
    const version = Math.max(-1, ...versions.map((each) => each.version)) + 1;
    const reasonlet = { id, tool, parent, lineage, version, status: 'active', ...fields };
    Object.assign(reasonlet, { usedAt: this.now, runs: [], touchedBy: new Set() });
    this.reasonlets.push(reasonlet);
    return { reasonlet, kind: parent ? 'new_version' : 'new_reasonlet' };
  }

  /** A Reasonlet's `runs` keeps pruned runs, and null where one was taken back. */
  protected count(run, isFirst = false) {
    const { reasonlet, question, subjectId } = run;
    reasonlet.runs.push(run);
    reasonlet.usedAt = this.now;
    reasonlet.touchedBy.add(subjectId);
    if (!question || reasonlet.status === 'retired' || !(succeeded(run) || isFirst)) return;

    this.drop('cues', (cue) => cue.reasonlet === reasonlet && cue.provisional);
    if (this.cuesOf(reasonlet).some((cue) => cue.question === question)) return;
    this.cues.push({
      reasonlet,
      question,
      subjectId,
      run,
      provisional: !succeeded(run),
      at: this.now,
    });
  }

  protected uncount(run) {
    const { reasonlet } = run;
    if (reasonlet) reasonlet.runs = reasonlet.runs.map((each) => (each === run ? null : each));
  }

  protected cuesOf(reasonlet) {
    return this.cues.filter((cue) => cue.reasonlet === reasonlet);
  }

  protected executionsOf(reasonlet) {
    return this.executions.filter((run) => run.reasonlet === reasonlet);
  }

  /** In the form of the export's records. */
  state() {
    const reasonlets = this.reasonlets.map(({ id, parent, version, status, runs }) => {
      const letters = runs
        .map((run) => (run ? letterOf(run) : '-'))
        .reverse()
        .join('');
      const count = (pattern) => letters.match(pattern)?.length ?? 0;
      return {
        ...{ id, parentId: parent?.id, version, status, recentVerdicts: letters.slice(0, 20) },
        ...{ runs: count(/[sf]/gi), successes: count(/s/gi) },
        ...{ judgedRuns: count(/[SF]/g), judgedSuccesses: count(/S/g) },
      };
    });
    const withLog = this.executions.filter((run) => run.log);
    return {
      reasonlet: reasonlets,
      execution: this.executions.map((run) => ({
        ...{ id: run.id, reasonletId: run.reasonlet?.id, parentExecutionId: run.parent?.id },
        ...{ status: run.status, subjectId: run.subjectId },
        ...{ agentSuccess: run.agent, humanSuccess: run.human },
      })),
      cue: this.cues.map(({ reasonlet, question, subjectId }) => ({
        reasonletId: reasonlet.id,
        question,
        subjectId,
      })),
      position: withLog.map(({ id, log, position }) => ({
        executionId: id,
        position,
        nextOrdinal: log.length,
      })),
      input: withLog.flatMap(({ id, log }) =>
        log.map((input, ordinal) => ({ executionId: id, ordinal, input })),
      ),
    };
  }
}
