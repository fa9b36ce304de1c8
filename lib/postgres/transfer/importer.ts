import { toUnitVector } from '../../model/embedding.js';
import { check } from '../../model/fields.js';
import type { Graph } from '../../model/graph.js';
import type { Json } from '../../model/json.js';
import type { ImportReport } from '../../store/store.types.js';
import { snakeCase } from '../connection/routine.js';
import type { Session } from '../connection/session.js';
import type { Context } from '../context.js';
import { sketchOf } from '../search/sketch.js';
import { graphColumns } from '../shared/reasonlet-rows.js';
import { importRoutine } from './import-routines.js';
import { badLine, onLine } from './read-lines.js';
import type { Line } from './read-lines.js';
import { JSON_TEXT_FIELDS, RECORDS, SEALED_FIELDS } from './records.js';
import type { RecordType } from './records.js';

const BATCH_RECORDS = 500;
const BATCH_CHARACTERS = 4_000_000;

const COUNTED_AS = { reasonlet: 'reasonlets', cue: 'cues', execution: 'executions' } as const;

type Fields = Record<string, unknown>;

/** Stores records in batches of one type, and leaves out whatever hangs on a skipped one. */
export class Importer {
  readonly report: ImportReport = { reasonlets: 0, cues: 0, executions: 0, skipped: 0 };
  private readonly skippedIds = new Set<unknown>();
  private type: RecordType = 'reasonlet';
  private rows: Fields[] = [];
  private embeddings: Float32Array[] = [];
  private characters = 0;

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
    if (full || type !== this.type) await this.flush();
    this.type = type as RecordType;

    const fields = onLine(number, () => check<Fields>(RECORDS[this.type], unchecked));
    const row = { ...(await this.toRow(fields)), scope: this.scope, line: number };
    const owner = type === 'position' || type === 'input' ? fields.executionId : fields.reasonletId;
    if (this.skippedIds.has(owner)) return this.skip(row);

    if (type === 'cue') {
      const { dimensions } = this.context;
      this.embeddings.push(onLine(number, () => toUnitVector(fields.embedding, dimensions)));
    }
    this.rows.push(row);
  }

  async flush(): Promise<void> {
    const { scope, type, rows, embeddings } = this;
    if (rows.length === 0) return;
    const merging = this.report.skipped > 0;
    const args = { scope, type, rows, embeddings, sketches: embeddings.map(sketchOf), merging };
    const skipped = (await this.session.call(importRoutine, args)) as number[];

    for (const position of skipped) this.skip(rows[position - 1]!);
    if (type in COUNTED_AS) {
      this.report[COUNTED_AS[type as keyof typeof COUNTED_AS]] += rows.length - skipped.length;
    }
    this.rows = [];
    this.embeddings = [];
    this.characters = 0;
  }

  private skip(row: Fields): void {
    this.report.skipped++;
    if (this.type === 'reasonlet' || row.has_leftovers) this.skippedIds.add(row.id);
  }

  private async toRow(fields: Fields): Promise<Fields> {
    const owner = { scope: this.scope, subjectId: fields.subjectId as string | undefined };
    const { graph, embedding: _sentAsBinary, ...columns } = fields;
    const row: Fields = graph ? graphColumns(graph as Graph) : {};
    for (const [name, value] of Object.entries(columns)) {
      let stored = value;
      if (SEALED_FIELDS.has(name)) stored = await this.context.payloads.seal(value as Json, owner);
      else if (JSON_TEXT_FIELDS.has(name)) stored = JSON.stringify(value);
      row[snakeCase(name)] = stored;
    }
    for (const value of Object.values(row)) {
      if (typeof value === 'string') this.characters += value.length;
    }
    return row;
  }
}
