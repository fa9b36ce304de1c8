import { randomUUID } from 'node:crypto';
import { graphDigest } from '../../model/graph.js';
import type { Graph } from '../../model/graph.js';
import type { Session } from '../connection/session.js';
import { ERASED_GRAPH } from '../erasure/erase-from-reasonlet.js';
import { eraseStandInsRoutine, findErasesRoutine } from './import-erasures.js';
import type { RecordType, Row } from './records.js';

/** The field that dates each type of record. The other types go with their execution. */
const DATED_BY: Partial<Record<RecordType, string>> = {
  reasonlet: 'createdAt',
  cue: 'createdAt',
  execution: 'startedAt',
  lessonReport: 'seenAt',
  lesson: 'createdAt',
};

/** Where a Reasonlet's counters name a subject, and the time of that run. */
const LATEST_RUNS = { lastRunSubject: 'lastExecutedAt', lastSuccessSubject: 'lastSuccessAt' };

/** What it takes to count a run out again, and to detach its children. */
const KEPT_OF_A_RUN = [
  'id',
  'reasonletId',
  'status',
  'startedAt',
  'endedAt',
  'runNumber',
  'agentSuccess',
  'evaluatorSuccess',
  'humanSuccess',
  'resumable',
  'childrenPruned',
];

const PERSONAL_IN_A_REASONLET = ['source', 'runId', 'tags', 'intent', 'recentSteps', 'renamedAt'];

const ERASED = 'Erased';

/**
 * Keeps what dates from before a person's erase out of an import. Their words never reach the
 * database or the codec. A record that others depend on is stored blank, under a stand-in for the
 * subject and marked `leftOut`. Erasing the stand-ins then has the effect that the erase had.
 */
export class ErasureFilter {
  /** `undefined` for a subject who was looked up, and has no marker. */
  private readonly erases = new Map<unknown, { atMs: number; standIn: string } | undefined>();
  /** Those in use, each with its subject. */
  private readonly standIns: Record<string, unknown> = {};
  private readonly lineageIds = new Set<string>();
  private readonly executionIds = new Set<unknown>();

  constructor(
    private readonly session: Session,
    private readonly scope: string,
    /** If not, no subject needs looking up. */
    public mayHaveMarkers: boolean,
  ) {}

  /** Call it before `apply` is given these records. */
  async lookUp(records: Row[]): Promise<void> {
    if (!this.mayHaveMarkers) return;
    const named = records.flatMap((r) => [r.subjectId, r.lastRunSubject, r.lastSuccessSubject]);
    const subjectIds = [...new Set(named)].filter(
      (id): id is string => id !== undefined && !this.erases.has(id),
    );
    if (subjectIds.length === 0) return;

    const found = await this.session.call(findErasesRoutine, { scope: this.scope, subjectIds });
    for (const id of subjectIds) this.erases.set(id, undefined);
    for (const { subjectId, erasedAt } of found) {
      this.erases.set(subjectId, { atMs: erasedAt.getTime(), standIn: randomUUID() });
    }
  }

  /** Gives what to store in the record's place, if anything. */
  apply(type: RecordType, record: Row): Row | undefined {
    if (type === 'reasonlet') return this.applyToReasonlet(record);
    const timeField = DATED_BY[type];
    if (!timeField) return this.executionIds.has(record.executionId) ? undefined : record;

    const subjectId = this.standInFor(record.subjectId, record[timeField]);
    if (!subjectId) return record;
    const blank = { subjectId, leftOut: true };
    switch (type) {
      case 'execution': {
        this.executionIds.add(record.id);
        const kept = Object.fromEntries(KEPT_OF_A_RUN.map((name) => [name, record[name]]));
        return { ...kept, ...blank, source: ERASED, hasLeftovers: false };
      }
      case 'lesson':
        return { ...record, ...blank, text: ERASED };
      case 'lessonReport':
        return { ...record, ...blank };
      default:
        return undefined;
    }
  }

  /** Call it when all is stored. Gives what went with the stand-ins. */
  async eraseStandIns(): Promise<{ reasonlets: number; cues: number }> {
    const { scope, standIns } = this;
    if (Object.keys(standIns).length === 0) return { reasonlets: 0, cues: 0 };
    const lineageIds = [...this.lineageIds];
    return this.session.call(eraseStandInsRoutine, { scope, standIns, lineageIds });
  }

  private applyToReasonlet(record: Row): Row {
    const changes: Row = {};
    for (const [subject, time] of Object.entries({ subjectId: 'createdAt', ...LATEST_RUNS })) {
      const standIn = this.standInFor(record[subject], record[time]);
      if (standIn) changes[subject] = standIn;
    }
    if (Object.keys(changes).length === 0) return record;

    this.lineageIds.add(record.lineageId as string);
    const changed: Row = { ...record, ...changes, leftOut: true };
    if (!changes.subjectId) return changed;
    const intent = record.authored ? record.intent : undefined;
    // In format 1, having no source marks a definition.
    if (record.impersonal) return { ...changed, source: record.source && ERASED, intent };

    for (const name of PERSONAL_IN_A_REASONLET) delete changed[name];
    const digest = record.graphDigest ?? graphDigest(record.graph as Graph);
    return { ...changed, name: ERASED, graph: ERASED_GRAPH, graphDigest: digest };
  }

  /** What cannot be dated counts as earlier. */
  private standInFor(subjectId: unknown, time: unknown): string | undefined {
    const erase = this.erases.get(subjectId);
    if (!erase || Date.parse(time as string) > erase.atMs) return undefined;
    this.standIns[erase.standIn] = subjectId;
    return erase.standIn;
  }
}
