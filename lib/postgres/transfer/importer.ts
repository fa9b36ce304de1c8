import { toUnitVector } from '../../model/embedding.js';
import { check } from '../../model/fields.js';
import type { Graph } from '../../model/graph.js';
import type { Json } from '../../model/json.js';
import type { RunRecord } from '../../model/run-record.js';
import type { ImportReport } from '../../store/store.types.js';
import { snakeCase } from '../connection/routine.js';
import type { Session } from '../connection/session.js';
import type { Context } from '../context.js';
import { recordColumns } from '../impact/record-columns.js';
import { LessonHasher } from '../lessons/hashing.js';
import { sealRevisions } from '../reasonlets/revisions.js';
import type { OpenedRevision } from '../reasonlets/revisions.js';
import { sketchOf } from '../search/sketch.js';
import { graphColumns } from '../shared/reasonlet-rows.js';
import { ErasureFilter } from './erasure-filter.js';
import { carryErasesRoutine } from './import-erasures.js';
import { importRoutine, mergeRoutine, upgradeFormat1Routine } from './import-routines.js';
import { Merge } from './merge.js';
import { badLine, onLine } from './read-lines.js';
import type { Line } from './read-lines.js';
import {
  CONVERTED_FIELDS,
  isOfLessons,
  JSON_TEXT_FIELDS,
  RECORDS,
  SEALED_FIELDS,
} from './records.js';
import type { RecordType, Row } from './records.js';

const BATCH_RECORDS = 500;
const BATCH_CHARACTERS = 4_000_000;

const COUNTED_AS: Partial<Record<RecordType, 'reasonlets' | 'cues' | 'executions'>> = {
  reasonlet: 'reasonlets',
  cue: 'cues',
  execution: 'executions',
};

interface Batch {
  type: RecordType;
  rows: Row[];
  embeddings: Float32Array[];
  sketches: Uint8Array[];
}

/** Stores records in batches of one type, and reads the next batch while the server works. */
export class Importer {
  private readonly report: ImportReport = { reasonlets: 0, cues: 0, executions: 0, skipped: 0 };
  private readonly merge = new Merge();
  private readonly erasures: ErasureFilter;
  /** The times of the erases that the file brought, until they are applied to the scope. */
  private newErases: string[] = [];
  private type: RecordType = 'erasure';
  private records: Row[] = [];
  private characters = 0;
  private hasher?: LessonHasher;
  private storing?: Promise<void>;

  constructor(
    private readonly context: Context,
    private readonly session: Session,
    private readonly scope: string,
    mayHaveMarkers: boolean,
  ) {
    this.erasures = new ErasureFilter(session, scope, mayHaveMarkers);
  }

  async add({ number, characters, record: { type, ...unchecked } }: Line): Promise<void> {
    if (typeof type !== 'string' || !Object.hasOwn(RECORDS, type)) {
      throw badLine(number, `type: must be one of ${Object.keys(RECORDS).join(', ')}`);
    }
    if (type === 'erasure' && this.type !== 'erasure') {
      throw badLine(number, 'an erasure must come before all other records');
    }
    const full = this.records.length === BATCH_RECORDS || this.characters > BATCH_CHARACTERS;
    // A record depends on what the scope held of other types, but not of its own.
    if (type !== this.type) await this.flush();
    else if (full) await this.send();
    this.type = type as RecordType;

    const record = onLine(number, () => check<Row>(RECORDS[this.type], unchecked));
    if (type === 'cue') {
      const { dimensions } = this.context;
      record.embedding = onLine(number, () => toUnitVector(record.embedding, dimensions));
    }
    this.records.push(Object.assign(record, { line: number }));
    // Most of a cue's line is its vector, which is sent in binary.
    this.characters += type === 'cue' ? (record.question as string).length : characters;
  }

  /** Waits for the batch that was sent last, and throws if it failed. */
  async settle(): Promise<void> {
    await this.storing;
  }

  /** Call it after the last record. */
  async finish(format: number): Promise<ImportReport> {
    await this.flush();
    const held = this.merge.heldReasonlets;
    for (let start = 0; start < held.length; start += BATCH_RECORDS) {
      const rows = held.slice(start, start + BATCH_RECORDS);
      await this.session.call(mergeRoutine, { scope: this.scope, rows });
    }

    // Before the erase, which must know a definition when it sees one.
    if (format === 1) await this.session.call(upgradeFormat1Routine, { scope: this.scope });
    const gone = await this.erasures.eraseStandIns();
    for (const counter of ['reasonlets', 'cues'] as const) {
      const count = Math.min(gone[counter], this.report[counter]);
      this.report[counter] -= count;
      this.noteLeftOut(count);
    }
    return this.report;
  }

  private async flush(): Promise<void> {
    if (this.records.length > 0) await this.send();
    await this.settle();
    if (this.newErases.length > 0) await this.carryErases();
  }

  private async carryErases(): Promise<void> {
    const args = { scope: this.scope, times: this.newErases };
    const erased = await this.session.call(carryErasesRoutine, args);
    if (erased.reasonlets + erased.executions > 0) this.report.erased = erased;
    this.newErases = [];
    this.erasures.mayHaveMarkers = true;
  }

  private async send(): Promise<void> {
    const { type, records } = this;
    this.records = [];
    this.characters = 0;
    // After a failed batch the look-up would fail too, and hide the first error.
    if (this.erasures.mayHaveMarkers) await this.settle();
    await this.erasures.lookUp(records);

    const rows: Row[] = [];
    const embeddings: Float32Array[] = [];
    for (const record of records) {
      const kept = this.erasures.apply(type, record);
      const row = kept && this.merge.prepare(type, await this.toRow(kept, record.line));
      if (!kept) this.noteLeftOut(1);
      else if (!row) this.report.skipped++;
      else {
        rows.push(row);
        if (type === 'cue') embeddings.push(record.embedding as Float32Array);
      }
    }
    const sketches = embeddings.map(sketchOf);

    await this.settle();
    if (rows.length === 0) return;
    this.storing = this.store({ type, rows, embeddings, sketches });
    // `settle` reports it. Unheard until then, it would end the process.
    this.storing.catch(() => undefined);
  }

  private async store(batch: Batch): Promise<void> {
    const { type, rows } = batch;
    const args = { ...batch, scope: this.scope, merging: this.merge.hasHeld };
    const held = await this.session.call(importRoutine, args);
    const outcomes = new Map(held.map((record) => [record.index, record]));
    const counter = COUNTED_AS[type];

    for (const [index, row] of rows.entries()) {
      const held = outcomes.get(index);
      if (held) this.merge.noteHeld(type, row, held);
      // Whether a Reasonlet stays is known only at the end.
      if (row.left_out && type !== 'reasonlet') this.noteLeftOut(1);
      else if (held && held.outcome !== 'updated') this.report.skipped++;
      else if (counter) this.report[counter]++;
      else if (type === 'erasure') this.newErases.push(row.erased_at as string);
    }
  }

  private noteLeftOut(count: number): void {
    if (count > 0) this.report.leftOut = (this.report.leftOut ?? 0) + count;
  }

  private async toRow(fields: Row, line: unknown): Promise<Row> {
    const { scope } = this;
    const { graph, record, leftOut } = fields;
    const subjectId = leftOut ? undefined : (fields.subjectId as string | undefined);
    const row: Row = { scope, line };
    if (graph) Object.assign(row, graphColumns(graph as Graph));
    if (record) Object.assign(row, recordColumns(record as RunRecord));
    for (const [name, value] of Object.entries(fields)) {
      if (value === undefined || CONVERTED_FIELDS.has(name)) continue;
      let stored: unknown = value;
      if (SEALED_FIELDS.has(name)) {
        stored = await this.context.payloads.seal(value as Json, { scope, subjectId });
      } else if (name === 'revisions') {
        stored = await sealRevisions(this.context.payloads, scope, value as OpenedRevision[]);
      } else if (JSON_TEXT_FIELDS.has(name)) stored = JSON.stringify(value);
      row[snakeCase(name)] = stored;
    }
    return isOfLessons(this.type) ? { ...row, ...(await this.lessonHashes(fields)) } : row;
  }

  private async lessonHashes({ digest, origin, text }: Row): Promise<Row> {
    const { context, scope, session } = this;
    this.hasher ??= await LessonHasher.open(context.payloads, scope, session.call.bind(session));
    const hasTerms = origin === 'evaluator' && typeof text === 'string';
    const terms = hasTerms ? this.hasher.terms(text) : undefined;
    return { ...(await this.hasher.digestColumns(digest as string)), terms };
  }
}
