// Finds SQL that Citus would refuse, or would send to every worker, with no Citus at hand. It reads
// the text by this project's conventions, so the tests on a cluster have the last word.

export interface Definition {
  name: string;
  text: string;
}

/** A statement that means to read every scope says so in a comment with these words. */
const ALL_SCOPES = /--.*\b(all scopes|every scope)\b/i;

/** The built-in functions in use here that are volatile, and those that are only stable. */
const VOLATILE = ['clock_timestamp', 'gen_random_uuid'];
const STABLE = ['statement_timestamp', 'to_jsonb', 'jsonb_build_object', 'concat', 'extract'];

const blank = (text: string) => text.replace(/[^\n]/g, ' ');
const withoutProse = (text: string) => text.replace(/--.*|'[^']*'/g, blank);
const callsOf = (names: string[]) => new RegExp(`\\b(${names.join('|')})\\(`, 'g');

/** The text from `start` to the bracket or semicolon that ends its level. */
function restOfLevel(text: string, start: number): string {
  let end = start;
  for (let depth = 0; end < text.length && text[end] !== ';'; end++) {
    depth += Number(text[end] === '(') - Number(text[end] === ')');
    if (depth < 0) break;
  }
  return text.slice(start, end);
}

/** The statement or the condition that holds `offset`. */
function statementAt(text: string, offset: number): string {
  const boundary = /;|\bBEGIN\b|\b(?:THEN|LOOP)\n/;
  const before = text.slice(0, offset).split(boundary).at(-1)!;
  return before + text.slice(offset).split(boundary)[0]!;
}

/** The rest of one query, without its subqueries and the queries that follow it. */
function restOfQuery(text: string, start: number): string {
  let query = restOfLevel(text, start);
  for (let inner; (inner = /\(\s*SELECT\b/.exec(query));) {
    const { length } = restOfLevel(query, inner.index + 1);
    query = `${query.slice(0, inner.index)}subquery${query.slice(inner.index + length + 2)}`;
  }
  return query.split(/\b(?:UNION|LOOP)\b/)[0]!;
}

/** The two sides of each equality, also within rows: `(a, b) = (c, d)` gives `a, c` and `b, d`. */
function equalities(query: string): [string, string][] {
  const pairs = [
    ...query.matchAll(/([\w.]+)(?: COLLATE "\w+")?\s+=\s+(?:ANY \(ARRAY\[)?([\w.]+)/g),
  ].map(([, left, right]): [string, string] => [left!, right!]);
  for (const row of query.matchAll(/\(([\w.,\s]+)\)\s+=\s+\(/g)) {
    const values = restOfLevel(query, row.index + row[0].length).replace(/\([^()]*\)/g, '');
    const rights = values.split(',');
    row[1]!.split(',').forEach((left, at) => pairs.push([left.trim(), rights[at]?.trim() ?? '']));
  }
  return pairs;
}

type Finding = [offset: number, message: string];

/** Citus finds the worker by an equality with a parameter. A joined row's scope does not count. */
function* unroutedTables(source: string, tables: string[]): Generator<Finding> {
  const text = withoutProse(source);
  const head = text.slice(0, text.indexOf('BEGIN'));
  const variables = [...head.matchAll(/(\w+) (?:record|mnemosyne\.\w+)/g)];
  const scopes = new Set(['_scope', ...variables.map(([, name]) => `${name}.scope`)]);
  const reads = `(?:FROM|JOIN|UPDATE|USING|,)\\s+mnemosyne\\.(${tables.join('|')})\\b(?: ([a-z]\\w*))?`;

  for (const { 1: table, 2: alias, index } of text.matchAll(new RegExp(reads, 'g'))) {
    if (ALL_SCOPES.test(source.slice(text.lastIndexOf(';', index) + 1, index))) continue;
    const isRouted = equalities(restOfQuery(text, index)).some(
      ([column, value]) => ['scope', `${alias}.scope`].includes(column) && scopes.has(value),
    );
    if (!isRouted)
      yield [index, `${table} needs "scope = _scope", so that one worker can run this`];
  }
}

/** Citus evaluates an update's functions before it sends the statement, so it must be able to. */
function* unevaluableCalls(source: string, volatile: string[]): Generator<Finding> {
  const text = withoutProse(source);
  for (const { index } of text.matchAll(/\b(UPDATE mnemosyne|DELETE FROM|DO UPDATE)\b/g)) {
    const change = restOfLevel(text, index).split(/\bLOOP\b/)[0]!;
    const stable = [...change.matchAll(/\b(?:coalesce\(|CASE\b|RETURNING\b)/g)].flatMap((part) => {
      const inner = restOfLevel(change, part.index + part[0].length).split(/\bEND\b/)[0]!;
      return inner.match(callsOf(STABLE)) ?? [];
    });
    for (const call of [...(change.match(callsOf(volatile)) ?? []), ...stable]) {
      yield [index, `${call}) cannot be evaluated here: put its value in a variable first`];
    }
  }
}

/** Citus 14.0 takes `SET a = b[1]` for an assignment to an element, and its backend crashes. */
function* bareElements(source: string): Generator<Finding> {
  const text = withoutProse(source);
  for (const { index } of text.matchAll(/\b(UPDATE mnemosyne|DO UPDATE)\b/g)) {
    const assignments = restOfLevel(text, index).split(/\b(?:FROM|WHERE)\b/)[0]!;
    if (/(SET|,)\s+\w+ = [\w.]+\[[^\]]*\]\s*(,|$)/.test(assignments)) {
      yield [index, "an array's element cannot be a column's whole value: use it in an expression"];
    }
  }
}

/** Citus loses the `x` of `CASE x WHEN y` when it evaluates the parts, or writes them for a shard. */
function* simpleCases(source: string, tables: string[]): Generator<Finding> {
  const text = withoutProse(source);
  const usesTable = new RegExp(`(FROM|JOIN|UPDATE|INTO) mnemosyne\\.(${tables.join('|')})\\b`);
  for (const { index } of text.matchAll(/(?<!END )\bCASE\s+(?!\s|WHEN\b)/g)) {
    if (usesTable.test(statementAt(text, index))) yield [index, 'write CASE WHEN x = y here'];
  }
}

/** A shard's rows have a type of their own, which is not the table's. */
function* wholeRows(source: string, tables: string[]): Generator<Finding> {
  const text = withoutProse(source);
  const aliased = `(?:FROM|JOIN|UPDATE|,)\\s+mnemosyne\\.(?:${tables.join('|')}) ([a-z]\\w*)`;
  for (const { 1: alias, index } of text.matchAll(new RegExp(aliased, 'g'))) {
    const statement = statementAt(text, index);
    if (new RegExp(`(\\w\\(|SELECT )${alias}(\\)| FROM)`).test(statement)) {
      yield [index, `the whole row ${alias} cannot be passed on: name its columns`];
    }
  }
}

function* faultyInserts(source: string): Generator<Finding> {
  const copied = /INSERT INTO[^;]*?\)\s+SELECT scope,((?!FROM|SELECT)[^;])*FROM mnemosyne\./g;
  for (const { index } of withoutProse(source).matchAll(copied)) {
    yield [index, 'a copy between tables is refused in a delegated call: select _scope, not scope'];
  }
  // Citus counts the rows that were offered, and not those that were stored.
  const counted =
    /INSERT INTO[^;]*\bSELECT\b[^;]*ON CONFLICT((?!RETURNING)[^;])*;[^;]*\b(FOUND|ROW_COUNT)\b/g;
  for (const { index } of withoutProse(source).matchAll(counted)) {
    yield [index, 'this is miscounted after a conflict: count what RETURNING gives'];
  }
}

/** The reason is with PASSED_SCOPE. */
function* scopesWithoutCollation(source: string, tables: string[]): Generator<Finding> {
  const text = withoutProse(source);
  const readsTable = new RegExp(`(FROM|JOIN|UPDATE) mnemosyne\\.(${tables.join('|')})\\b`);
  for (const { index } of text.matchAll(
    /(?<!FUNCTION )mnemosyne\.(?!marker_digest|lock_)\w+\(\s*_scope,?[ )](?!COLLATE)/g,
  )) {
    const statement = statementAt(text, index);
    if (readsTable.test(statement)) yield [index, 'pass the scope as _scope COLLATE "C" here'];
  }
}

const REFUSED_ACTION = /ON (DELETE|UPDATE) SET (NULL|DEFAULT)|ON UPDATE CASCADE/g;
const isScoped = ({ text }: Definition) => /^ +scope text/m.test(text);

/** Each as `file:line: message`. */
export function findRefusedForms(tables: Definition[], functions: Definition[]): string[] {
  const scoped = tables.filter(isScoped).map(({ name }) => name);
  const volatile = functions
    .filter(({ text }) => !/\b(STABLE|IMMUTABLE)\b/.test(text.split('$$')[0]!))
    .map(({ name }) => name);

  const report = (folder: string, { name, text }: Definition, found: Finding[]) =>
    found.map(([offset, message]) => {
      const line = text.slice(0, offset).split('\n').length;
      return `schema/${folder}/${name}.sql:${line}: Citus: ${message}`;
    });

  return [
    ...tables
      .filter(isScoped)
      .flatMap((table) =>
        report('tables', table, [
          ...[...table.text.matchAll(REFUSED_ACTION)].map(({ 0: action, index }): Finding => [
            index,
            `${action} is refused: do that in a function`,
          ]),
          ...[...table.text.matchAll(/(?:PRIMARY KEY|UNIQUE)[^(]*\(([^)]*)/g)]
            .filter(([, columns]) => !/\bscope\b/.test(columns!))
            .map(({ index }): Finding => [index, 'a unique key must include the scope']),
        ]),
      ),
    ...functions.flatMap((definition) =>
      report('functions', definition, [
        ...unroutedTables(definition.text, scoped),
        ...unevaluableCalls(definition.text, [...VOLATILE, ...volatile]),
        ...scopesWithoutCollation(
          definition.text,
          tables.map(({ name }) => name),
        ),
        ...faultyInserts(definition.text),
        ...bareElements(definition.text),
        ...simpleCases(definition.text, scoped),
        ...wholeRows(definition.text, scoped),
      ]),
    ),
  ];
}
