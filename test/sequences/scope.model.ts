import { MnemosyneException } from 'nestjs-mnemosyne';
import { cosine, vectorOf } from '../support/fixtures.js';

// What one scope should hold, in plain objects. Each write is told the store's answer, from which
// it takes new ids, and the choice where the rules allow several. Time is a number that the test moves on.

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
  erasedKeys = new Set();
  erasedSubjects = new Set();

  protected refuseRetryOfErased(key, subjectId) {
    if (key && this.erasedKeys.has(key) && this.erasedSubjects.has(subjectId))
      refuse('InvalidState');
  }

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

  protected withGraph(graph) {
    return this.reasonlets.filter((each) => each.tool === graph.nodes[0].tool);
  }

  protected create(id, graph, parent, fields = {}) {
    const lineage = parent?.lineage ?? id;
    const versions = this.reasonlets.filter((each) => each.lineage === lineage);
    const version = Math.max(-1, ...versions.map((each) => each.version)) + 1;
    const reasonlet = { id, tool: graph.nodes[0].tool, parent, lineage, version, status: 'active' };
    Object.assign(reasonlet, fields, {
      usedAt: this.now,
      runs: [],
      runSubjects: [],
      touchedBy: new Set(),
    });
    if (parent?.key) Object.assign(reasonlet, { key: parent.key, status: 'pending_review' });
    this.reasonlets.push(reasonlet);
    return reasonlet;
  }

  /** The Reasonlets that a captured graph may be a run of. Several are equally good. */
  private ownersOf(graph, parent, question) {
    const alike = this.withGraph(graph);
    const inForce = alike.filter((each) => each.key && each.status === 'active');
    const similarityOf = (each) =>
      Math.max(
        -2,
        ...(question ? this.cuesOf(each) : []).map((cue) =>
          cosine(vectorOf(cue.question), vectorOf(question)),
        ),
      );
    const nearest = Math.max(...inForce.map(similarityOf));
    // A departure from a definition goes to no learned procedure in use, and to no other key's queue.
    const isDeparture = Boolean(parent?.key);
    const byPreference = [
      alike.filter((each) => each.lineage === parent?.lineage),
      inForce.filter((each) => similarityOf(each) === nearest),
      alike.filter((each) => !each.key && (!isDeparture || each.status === 'retired')),
      isDeparture ? [] : alike,
    ];
    return byPreference.find((owners) => owners.length > 0) ?? [];
  }

  protected findOrCreate({ graph, parentId, question, ...fields }, id) {
    const parent = parentId && this.reasonlet(parentId);
    const owners = this.ownersOf(graph, parent, question);
    const known = owners.find((each) => each.id === id) ?? owners[0];
    if (known) return { reasonlet: known, kind: 'execution_only' };
    const reasonlet = this.create(id, graph, parent, fields);
    return { reasonlet, kind: parent ? 'new_version' : 'new_reasonlet' };
  }

  /** A Reasonlet's `runs` keeps pruned runs, and null where one was taken back. */
  protected count(run, isFirst = false) {
    const { reasonlet, question, subjectId } = run;
    reasonlet.runs.push(run);
    if (subjectId) reasonlet.runSubjects.push(subjectId);
    reasonlet.usedAt = this.now;
    reasonlet.touchedBy.add(subjectId);
    if (['retired', 'superseded'].includes(reasonlet.status)) return;
    if (!question || !(succeeded(run) || isFirst)) return;

    this.dropProvisionalCues(reasonlet);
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

  protected dropProvisionalCues(reasonlet) {
    this.drop('cues', (cue) => cue.reasonlet === reasonlet && cue.provisional);
  }

  protected hasWorked(reasonlet) {
    return reasonlet.runs.some((run) => run && succeeded(run));
  }

  protected otherVersionsOf(reasonlet) {
    return this.reasonlets.filter(
      (each) => each !== reasonlet && each.lineage === reasonlet.lineage,
    );
  }

  protected cuesOf(reasonlet) {
    return this.cues.filter((cue) => cue.reasonlet === reasonlet);
  }

  protected executionsOf(reasonlet) {
    return this.executions.filter((run) => run.reasonlet === reasonlet);
  }

  /** In the form of the export's records. */
  state() {
    const reasonlets = this.reasonlets.map(
      ({ id, parent, lineage, key, version, status, runs, runSubjects }) => {
        const letters = runs
          .map((run) => (run ? letterOf(run) : '-'))
          .reverse()
          .join('');
        const count = (pattern) => letters.match(pattern)?.length ?? 0;
        // Which runs stay once a subject exceeds their share is tested with ranking.
        const exceedsShare = (one) => runSubjects.filter((other) => other === one).length > 3;
        return {
          ...{ id, parentId: parent?.id, version, status },
          ...(!runSubjects.some(exceedsShare) && { recentVerdicts: letters.slice(0, 20) }),
          ...{ lineageId: lineage, definitionKey: key },
          ...{ runs: count(/[sf]/gi), successes: count(/s/gi) },
          ...{ judgedRuns: count(/[SF]/g), judgedSuccesses: count(/S/g) },
        };
      },
    );
    const withLog = this.executions.filter((run) => run.log);
    return {
      reasonlet: reasonlets,
      definition: [...this.definitions].map(([key, { reasonlet }]) => ({
        key,
        reasonletId: reasonlet.id,
      })),
      execution: this.executions.map((run) => ({
        ...{ id: run.id, reasonletId: run.reasonlet?.id, parentExecutionId: run.parent?.id },
        ...{ status: run.status, subjectId: run.subjectId },
        ...{ agentSuccess: run.agent, humanSuccess: run.human },
      })),
      cue: this.cues.map(({ reasonlet, question, subjectId, key }) => ({
        reasonletId: reasonlet.id,
        definitionKey: key,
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
