import { METRICS_FIELDS } from '../shared/metrics-rows.js';
import { toColumns } from '../shared/stored-fields.js';
import type { HeldRecord } from './import-each-record.js';
import type { RecordType } from './records.js';

export type Row = Record<string, unknown>;

const MERGED_COLUMNS = [
  'id',
  'status',
  'name',
  'renamed_at',
  ...Object.keys(toColumns(METRICS_FIELDS)),
];

/** What an import has learned from earlier lines that later ones depend on. */
export class Merge {
  /** Whether the scope held any record of the file so far. */
  hasHeld = false;
  private readonly reasonlets = new Map<unknown, { row: Row; prunedUntil?: string }>();
  /** Held executions with a log, and whether the file may continue it. */
  private readonly logs = new Map<unknown, 'open' | 'closed'>();
  private readonly heldKeys = new Set<unknown>();
  private readonly authored = new Map<unknown, Row>();
  private readonly inForce = new Map<unknown, unknown>();

  /** The file's status, name and counters of each Reasonlet that the scope held. */
  get heldReasonlets(): Row[] {
    return Array.from(this.reasonlets.values(), ({ row }) => row);
  }

  /** Adds what the database needs to know of a row, or gives `undefined` if it is to be skipped. */
  prepare(type: RecordType, row: Row): Row | undefined {
    switch (type) {
      case 'reasonlet':
        if (row.authored) this.authored.set(row.id, { name: row.name, intent: row.intent });
        if (row.definition_key && row.status === 'active') {
          this.inForce.set(row.definition_key, row.id);
        }
        return row;
      case 'definition':
        return {
          ...row,
          ...this.authored.get(row.reasonlet_id),
          in_force_id: this.inForce.get(row.key),
        };
      case 'cue':
      case 'execution': {
        if (this.heldKeys.has(row.definition_key)) return undefined;
        const held = this.reasonlets.get(row.reasonlet_id);
        return held ? { ...row, held: true, pruned_until: held.prunedUntil } : row;
      }
      case 'input':
      case 'position': {
        const log = this.logs.get(row.execution_id);
        if (log === 'closed') return undefined;
        return log ? { ...row, held: true } : row;
      }
      default:
        return row;
    }
  }

  noteHeld(type: RecordType, row: Row, { outcome, prunedUntil }: HeldRecord): void {
    this.hasHeld = true;
    if (type === 'reasonlet') {
      const merged = Object.fromEntries(MERGED_COLUMNS.map((column) => [column, row[column]]));
      this.reasonlets.set(row.id, { row: merged, prunedUntil });
    } else if (type === 'definition') {
      this.heldKeys.add(row.key);
    } else if (type === 'execution' && row.has_leftovers) {
      this.logs.set(row.id, outcome === 'held' ? 'closed' : 'open');
    }
  }
}
