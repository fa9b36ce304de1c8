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
import { sketchOf } from '../search/sketch.js';
import { graphColumns } from '../shared/reasonlet-rows.js';
import { importRoutine, mergeRoutine } from './import-routines.js';
import { Merge } from './merge.js';
import type { Row } from './merge.js';
import { badLine, onLine } from './read-lines.js';
import type { Line } from './read-lines.js';
import {
  CONVERTED_FIELDS,
  isOfLessons,
  JSON_TEXT_FIELDS,
  RECORDS,
  SEALED_FIELDS,
} from './records.js';
import type { RecordType } from './records.js';

const BATCH_RECORDS = 500;
const BATCH_CHARACTERS = 4_000_000;

const COUNTED_AS: Partial<Record<RecordType, keyof ImportReport>> = {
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
  readonly report: ImportReport = { reasonlets: 0, cues: 0, executions: 0, skipped: 0 };
  private readonly merge = new Merge();
  private type: RecordType = 'reasonlet';
  private rows: Row[] = [];
  private embeddings: Float32Array[] = [];
  private characters = 0;
  private hasher?: LessonHasher;
  private storing?: Promise<void>;

  constructor(
    private readonly context: Context,
    private readonly session: Session,
    private readonly scope: string,
  ) {}

  async add({ number, record: { type, ...unchecked } }: Line): Promise<void> {
    if (typeof type !== 'string' || !Object.hasOwn(RECORDS, type)) {
      throw badLine(number, `type: must be one of ${Object.keys(RECORDS).join(', ')}`);
    }
    const full = this.rows.length === BATCH_RECORDS || this.characters > BATCH_CHARACTERS;
    // A record depends on what the scope held of other types, but not of its own.
    if (type !== this.type) await this.flush();
    else if (full) await this.send();
    this.type = type as RecordType;

    const fields = onLine(number, () => check<Row>(RECORDS[this.type], unchecked));
    const row = this.merge.prepare(this.type, await this.toRow(fields, number));
    if (!row) {
      this.report.skipped++;
      return;
    }

    if (type === 'cue') {
      const { dimensions } = this.context;
      this.embeddings.push(onLine(number, () => toUnitVector(fields.embedding, dimensions)));
    }
    this.rows.push(row);
  }

  /** Waits for the batch that was sent last, and throws if it failed. */
  async settle(): Promise<void> {
    await this.storing;
  }

  private async flush(): Promise<void> {
    if (this.rows.length > 0) await this.send();
    await this.settle();
  }

  private async send(): Promise<void> {
    const { type, rows, embeddings } = this;
    const batch = { type, rows, embeddings, sketches: embeddings.map(sketchOf) };
    this.rows = [];
    this.embeddings = [];
    this.characters = 0;

    await this.settle();
    this.storing = this.store(batch);
    // `settle` reports it. Unheard until then, it would end the process.
    this.storing.catch(() => undefined);
  }

  private async store(batch: Batch): Promise<void> {
    const { type, rows } = batch;
    const args = { ...batch, scope: this.scope, merging: this.merge.hasHeld };
    const held = await this.session.call(importRoutine, args);
    for (const record of held) this.merge.noteHeld(type, rows[record.index]!, record);

    const skipped = held.filter(({ outcome }) => outcome !== 'updated').length;
    const counter = COUNTED_AS[type];
    this.report.skipped += skipped;
    if (counter) this.report[counter] += rows.length - skipped;
  }

  /** Call it after the last record. */
  async finish(): Promise<void> {
    await this.flush();
    const held = this.merge.heldReasonlets;
    for (let start = 0; start < held.length; start += BATCH_RECORDS) {
      const rows = held.slice(start, start + BATCH_RECORDS);
      await this.session.call(mergeRoutine, { scope: this.scope, rows });
    }
  }

  private async toRow(fields: Row, line: number): Promise<Row> {
    const { scope } = this;
    const owner = { scope, subjectId: fields.subjectId as string | undefined };
    const { graph, record } = fields;
    const row: Row = { scope, line };
    if (graph) Object.assign(row, graphColumns(graph as Graph));
    if (record) {
      Object.assign(row, recordColumns(record as RunRecord));
      this.characters += JSON.stringify(record).length;
    }
    for (const [name, value] of Object.entries(fields)) {
      if (CONVERTED_FIELDS.has(name)) continue;
      let stored = value;
      if (SEALED_FIELDS.has(name)) stored = await this.context.payloads.seal(value as Json, owner);
      else if (JSON_TEXT_FIELDS.has(name)) stored = JSON.stringify(value);
      row[snakeCase(name)] = stored;
    }
    for (const value of Object.values(row)) {
      if (typeof value === 'string') this.characters += value.length;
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
