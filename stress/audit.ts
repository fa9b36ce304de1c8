import type { DataSource } from 'typeorm';
import { IN_PLAY, LEDGER_INVARIANTS, STATE_INVARIANTS } from './invariants.js';
import { CODEC_INVARIANTS, plainValues, storedMarkers } from './payloads.js';
import type { LedgerEntry } from './setting.js';

const LEDGER_BATCH = 50_000;
const AUDITED = ['reasonlets', 'executions', 'inputs'];

/** `audit.<table>` holds the stored rows and the deleted. A Citus worker sees only an erase's inner routine. */
const withDeleted = (table: string) => `
  CREATE TABLE audit.${table} AS
  SELECT kept.*, CASE routine WHEN 'remove_subject' THEN 'erase_subject'
    WHEN 'empty_scope' THEN 'erase_scope' ELSE routine END AS deleted_by, at AS deleted_at
  FROM stored.deleted d, json_populate_record(NULL::stored.${table}, old) kept
  WHERE d.source = '${table}'
  UNION ALL SELECT *, NULL, NULL FROM stored.${table}`;

/** Checks the database against the invariants, and against what the workers were promised. */
export class Audit {
  readonly ledger: LedgerEntry[] = [];
  private hasCodec = false;

  constructor(private readonly dataSource: DataSource) {}

  /**
   * Erases and prunes remove rows by right. So that a loss can be told from those, triggers keep each
   * deleted row, with the routine that deleted it. It is kept as JSON, which outlasts a migration.
   */
  async install(): Promise<void> {
    await this.dataSource.query(`
      CREATE SCHEMA audit;
      CREATE TABLE audit.host_rows (value text);
      CREATE TABLE audit.deleted (
        scope text COLLATE "C", source text, old json, routine text, at timestamptz,
        id uuid, PRIMARY KEY (scope, id));
      CREATE FUNCTION audit.keep() RETURNS trigger LANGUAGE plpgsql AS $$
      BEGIN
        INSERT INTO audit.deleted VALUES (OLD.scope, TG_ARGV[0], to_json(OLD),
          substring(current_query() FROM 'mnemosyne[.](?:try_)?([a-z_]+)'), clock_timestamp(),
          gen_random_uuid());
        RETURN NULL;
      END $$`);
    for (const table of AUDITED) {
      await this.dataSource.query(`
        CREATE TRIGGER keep AFTER DELETE ON mnemosyne.${table}
        FOR EACH ROW WHEN (OLD.${IN_PLAY}) EXECUTE FUNCTION audit.keep('${table}')`);
    }
  }

  /** On Citus a trigger runs on the scope's worker, so the deleted rows must be there, and move with it. */
  async distribute(): Promise<void> {
    await this.dataSource.query(
      `SELECT create_distributed_table('audit.deleted', 'scope', colocate_with => 'mnemosyne.executions')`,
    );
  }

  /** From now on, only what is plain already may be so. */
  async requireCodec(): Promise<void> {
    const tables = (await this.tables()).map((table) => `mnemosyne.${table}`);
    const plain = plainValues([...tables, 'audit.deleted']);
    await this.dataSource.query(`CREATE TABLE audit.plain AS ${plain}`);
    this.hasCodec = true;
  }

  /** Describes each invariant that is broken now, while the work goes on. */
  inspect(): Promise<string[]> {
    return this.findBroken({ ...STATE_INVARIANTS, ...(this.hasCodec && CODEC_INVARIANTS) });
  }

  /** Describes each invariant that is broken once the work has ended. */
  async conclude(): Promise<string[]> {
    const { dataSource } = this;
    await this.storeLedger();
    const tables = await this.tables();
    const copies = [...tables, 'deleted'].map((table) => `stored.${table}`);
    // Citus cannot join the ledger to its tables, so the queries run on copies.
    await dataSource.query('CREATE SCHEMA stored');
    await dataSource.query('CREATE TABLE stored.deleted AS TABLE audit.deleted');
    for (const table of tables)
      await dataSource.query(`CREATE TABLE stored.${table} AS TABLE mnemosyne.${table}`);
    for (const table of AUDITED) await dataSource.query(withDeleted(table));
    await dataSource.query(`
      CREATE TABLE audit.markers AS ${storedMarkers(tables.map((table) => `stored.${table}`))};
      CREATE TABLE audit.erases AS
        SELECT scope, subject, max(at) AS at FROM audit.ledger WHERE kind = 'erase' GROUP BY 1, 2;
      CREATE INDEX ON audit.erases (scope, subject);
      CREATE INDEX ON audit.executions (scope, id);
      CREATE INDEX ON audit.reasonlets (scope, id);
      ANALYZE`);

    const readable = `${plainValues(copies)} EXCEPT TABLE audit.plain`;
    const ofCodec = this.hasCodec && { 'words that can be read without the codec': readable };
    return [
      ...(await this.inspect()),
      ...(await this.findBroken({ ...LEDGER_INVARIANTS, ...ofCodec })),
    ];
  }

  private async storeLedger(): Promise<void> {
    const { dataSource, ledger } = this;
    await dataSource.query(`
      CREATE TABLE audit.ledger (kind text, scope text COLLATE "C", id uuid, ordinal integer,
                                 value text, subject text, at timestamptz, n serial)`);
    for (let start = 0; start < ledger.length; start += LEDGER_BATCH) {
      await dataSource.query(
        `INSERT INTO audit.ledger SELECT kind, scope, id, ordinal, value, subject, at
         FROM json_populate_recordset(NULL::audit.ledger, $1)`,
        [JSON.stringify(ledger.slice(start, start + LEDGER_BATCH))],
      );
    }
  }

  private async tables(): Promise<string[]> {
    const tables: { tablename: string }[] = await this.dataSource.query(
      `SELECT tablename FROM pg_tables WHERE schemaname = 'mnemosyne'`,
    );
    return tables.map(({ tablename }) => tablename);
  }

  private async findBroken(invariants: Record<string, string>): Promise<string[]> {
    const violations: string[] = [];
    for (const [name, query] of Object.entries(invariants)) {
      // Citus cannot pass on rows that have no column.
      const rows = query.replaceAll('SELECT FROM', 'SELECT 1 FROM');
      const counting = `SELECT count(*)::integer FROM (${rows}) broken`;
      const [{ count }] = await this.dataSource.query(counting);
      if (count > 0) violations.push(`${name}: ${count}`);
    }
    return violations;
  }
}
