import { METRICS_FIELDS } from '../shared/metrics-rows.js';
import { toColumns } from '../shared/stored-fields.js';
import type { HeldRecord } from './import-each-record.js';
import type { RecordType, Row } from './records.js';

const MERGED_COLUMNS = [
  'id',
  'status',
  'name',
  'renamed_at',
  ...Object.keys(toColumns(METRICS_FIELDS)),
];

/** What the file says of a Reasonlet that the scope held. */
interface HeldReasonlet extends Row {
  runs: number;
  successes: number;
  judged_runs: number;
  judged_successes: number;
  /** The file's runs that none of its executions has accounted for so far. */
  pruned_runs: number;
  /** What the SQL function of that name gave before the import. */
  pruned_until?: string;
}

/** Notes one of the file's executions. One that is left out comes off the file's counters. */
function accountFor(run: Row, reasonlet: HeldReasonlet): void {
  const judgement = run.human_success ?? run.evaluator_success;
  const success = judgement ?? run.agent_success;
  if (success === undefined) return;
  reasonlet.pruned_runs--;
  if (!run.left_out) return;
  reasonlet.runs--;
  if (success) reasonlet.successes--;
  if (judgement !== undefined) reasonlet.judged_runs--;
  if (judgement) reasonlet.judged_successes--;
}

/** What an import has learned from earlier lines that later ones depend on. */
export class Merge {
  /** Whether the scope held any record of the file so far. */
  hasHeld = false;
  private readonly reasonlets = new Map<unknown, HeldReasonlet>();
  /** Held executions with a log, and whether the file may continue it. */
  private readonly logs = new Map<unknown, 'open' | 'closed'>();
  private readonly heldKeys = new Set<unknown>();
  private readonly authored = new Map<unknown, Row>();
  private readonly inForce = new Map<unknown, unknown>();

  /** The file's status, name and counters of each Reasonlet that the scope held. */
  get heldReasonlets(): Row[] {
    return [...this.reasonlets.values()];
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
        if (!held) return row;
        if (type === 'execution') accountFor(row, held);
        // A held Reasonlet's counters never gain a run that is left out.
        if (row.left_out) return { ...row, reasonlet_id: undefined, run_number: undefined };
        return { ...row, held: true, pruned_until: held.pruned_until };
      }
      case 'input':
      case 'position':
      case 'openRun':
      case 'turn': {
        const log = this.logs.get(row.execution_id);
        if (log === 'closed') return undefined;
        return log ? { ...row, held: true } : row;
      }
      default:
        return row;
    }
  }

  noteHeld(type: RecordType, row: Row, { outcome, prunedUntil }: HeldRecord): void {
    if (type !== 'erasure') this.hasHeld = true;
    if (type === 'reasonlet') {
      const merged = Object.fromEntries(MERGED_COLUMNS.map((column) => [column, row[column]]));
      this.reasonlets.set(row.id, {
        ...merged,
        pruned_runs: row.runs,
        pruned_until: prunedUntil,
      } as HeldReasonlet);
    } else if (type === 'definition') {
      this.heldKeys.add(row.key);
    } else if (type === 'execution' && row.has_leftovers) {
      this.logs.set(row.id, outcome === 'held' ? 'closed' : 'open');
    }
  }
}
