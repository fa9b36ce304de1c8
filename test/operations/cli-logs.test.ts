import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { proceduresIn } from '../agent/agent-app.js';
import { called, chat, reply, user } from '../agent/chat-logs.js';
import { describeOnServer } from '../support/database.js';
import { until } from '../support/locks.js';
import { lesson, OLD, useFreshApp, useScript } from './support.js';

const cli = useScript('lib/cli/main.ts');
const write = (name, content) => writeFile(join(cli.folder, name), content);
const toLines = (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join('');

/** Embeds by words, and notes the size of each batch. */
const EMBEDDER = `
  import { appendFileSync } from 'node:fs';
  const vectorOf = (text) => {
    const vector = Array(${OLD.options.dimensions}).fill(0.001);
    for (const word of text.split(/\\s+/)) {
      vector[[...word].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 7) % vector.length]++;
    }
    return vector;
  };
  export const embedder = {
    model: ${JSON.stringify(OLD.options.embedder.model)},
    async embed(texts) {
      appendFileSync('batches', texts.filter((text) => text.includes('kettle')).length + ' ');
      return texts.map(vectorOf);
    },
  };`;

beforeAll(() => write('app.mjs', EMBEDDER));

/** Runs a command on a log, which is `log.jsonl` and standard input too. */
async function run(url, command, log, module = 'app.mjs') {
  const text = typeof log === 'string' ? log : toLines(log);
  await Promise.all([write('log.jsonl', text), write('batches', '')]);
  const { child, ended } = cli.start([...command.split(' '), '--module', module], {
    DATABASE_URL: url,
  });
  child.stdin.on('error', () => undefined).end(text);
  return ended;
}

async function valueOf(url, command, log, module?) {
  const { stdout } = await run(url, `${command} --json`, log, module);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true });
  return JSON.parse(stdout).value;
}

const refund = (fields = {}, question = 'please refund my broken kettle') => ({
  success: true,
  messages: chat(question, 'find_order', 'refund'),
  ...fields,
});

const declined = (fields = {}) =>
  refund({
    messages: [
      user('please refund my broken kettle'),
      ...called('find_order'),
      ...called('refund', 'Error: card 4471 was declined', { orderId: fields.task }),
      ...called('refund'),
      reply(),
    ],
    ...fields,
  });

describeOnServer('learn', () => {
  const app = useFreshApp();
  const learn = (log, flags = '', module?) =>
    valueOf(app.url, `learn acme log.jsonl ${flags}`.trim(), log, module);
  const runs = async () => unwrap(await app.executions.list({ scope: 'acme' })).items;
  const lessons = async () => unwrap(await app.store.listLessons({ scope: 'acme' })).items;

  it('embeds in batches, and adds nothing when a line comes again, anywhere', async () => {
    const log = Array.from({ length: 70 }, (_, index) => refund({}, `refund kettle ${index}`));
    expect(await learn([log[0], ...log], '--batch-size 40')).toMatchObject({
      learned: 70,
      known: 1,
    });
    const batches = await readFile(join(cli.folder, 'batches'), 'utf8');
    expect(batches.match(/[1-9]\d*/g)).toEqual(['40', '23', '7']);

    const again = await run(app.url, 'learn acme - --subject-per-line', [refund(), ...log]);
    expect(again).toMatchObject({
      code: 0,
      stdout: 'Learned 1 conversation.\nSkipped 70 that the scope had learned already.\n',
      stderr: expect.stringContaining('learning: 64 conversations'),
    });
    expect(await proceduresIn(app, 'acme')).toEqual([
      { tools: 'find_order refund', runs: 71, successes: 71 },
    ]);
  });

  it('learns a log of long lines that is larger than its heap', async () => {
    const messages = [user('a kettle'), ...called('find_order', '注文'.repeat(1_000_000)), reply()];
    const lines = Array.from({ length: 40 }, (_, subjectId) => refund({ messages, subjectId }));
    const { child, ended } = cli.start(['learn', 'acme', '-', '--module', 'app.mjs'], {
      DATABASE_URL: app.url,
      NODE_OPTIONS: '--max-old-space-size=128',
    });
    child.stdin.on('error', () => undefined);
    Readable.from(lines, { highWaterMark: 1 })
      .map((line) => toLines([line]))
      .pipe(child.stdin);
    expect(await ended).toMatchObject({ code: 0, stdout: 'Learned 40 conversations.\n' });
  });

  it('fails for good with an embedder of another name', async () => {
    await learn([refund()]);
    await write('renamed.mjs', EMBEDDER.replace('model: "old"', 'model: "renamed"'));
    expect(await run(app.url, 'learn acme -', [declined()], 'renamed.mjs')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('line 1: this instance embeds with "renamed"'),
    });
  });

  it('makes one procedure of runs in one batch that differ only in their repeats', async () => {
    await learn([
      refund(),
      refund({ messages: chat('a kettle', 'find_order', 'refund', 'refund') }),
    ]);
    expect(await proceduresIn(app, 'acme')).toMatchObject([{ runs: 2 }]);
  });

  it('counts lines as different people only with --subject-per-line', async () => {
    await learn([declined(), declined(), declined()]);
    expect(await lessons()).toEqual([]);

    const log = [declined(), declined({ subjectId: 7 })];
    await learn(log, '--subject-per-line');
    expect(await learn(log, '--subject-per-line')).toMatchObject({ learned: 0, known: 2 });
    expect(await lessons()).toMatchObject([{ error: 'card * was declined', subjects: 3 }]);
    expect((await runs()).map(({ provenance }) => provenance.subjectId)).toContain('7');
  });

  it('reads times as programs print them', async () => {
    const times = ['2026-03-01T09:00:00Z', '2026-03-01T09:00:00.000000', '2026-03-01 11:00:00+02'];
    await learn(times.map((endedAt) => refund({ endedAt })));
    expect(await runs()).toMatchObject(Array(3).fill({ endedAt: new Date(times[0]) }));
  });

  it('does not bring an erased person back when the same command runs again', async () => {
    const log = [refund({ subjectId: 'ann' })];
    expect(await learn(log)).toMatchObject({ learned: 1 });
    unwrap(await app.store.eraseSubject({ scope: 'acme', subjectId: 'ann' }));
    const { stdout } = await run(app.url, 'learn acme log.jsonl', log);
    expect(stdout).toContain('Skipped 1 that may date from before their subject was erased.');
    expect(await runs()).toEqual([]);
  });

  it("takes the module's guard and agent options, and the declared tools", async () => {
    const options = `
      export const guard = ({ question }) => ({ allow: !question.includes('lawyer') });
      export const agent = { source: 'support', success: 'evaluator', ignoreTools: ['find_order'] };`;
    await write('guarded.mjs', EMBEDDER + options);
    await write('tools.json', JSON.stringify({ find_order: [], refund: ['orderId'] }));
    const other = refund({ messages: chat('a kettle', 'undeclared') });
    const log = [refund(), refund({}, 'my lawyer'), refund({}, 'Hello'), other];

    expect(await learn(log, '--tools tools.json', 'guarded.mjs')).toEqual({
      ...{ learned: 1, known: 0, blocked: 1, noQuestion: 1, noTools: 1 },
      ...{ erased: 0, partlyErased: 0, incomplete: 0, unfinished: 0, noVerdict: 0 },
      leftOutCalls: [{ cause: 'undeclared', calls: 1, first: 'line 4', tools: ['undeclared'] }],
    });
    const [{ reasonlet }] = unwrap(await app.store.list({ scope: 'acme' })).items;
    expect(reasonlet.graph.nodes).toMatchObject([{ properties: { arguments: ['orderId'] } }]);
    expect(await runs()).toMatchObject([{ provenance: { source: 'support' } }]);
  });

  it.each([
    ['{"messages": [MARKER', 'line 3: is not a JSON object'],
    [refund({ success: 'MARKER' }), 'line 3: success: must be true or false'],
    [refund({ messages: [{ role: 'MARKER' }] }), 'line 3: messages[0].role: must be'],
    [refund({ subject_id: 'MARKER' }), 'line 3: subject_id: must be spelt subjectId'],
    [refund({ endedAt: '03/01/2026' }), 'line 3: endedAt: must be a time such as'],
  ])('names a bad line, fails, and learns the others (%#)', async (bad, message) => {
    const line = typeof bad === 'string' ? bad : JSON.stringify(bad);
    const log = `${toLines([refund()])}\n${line}\n${toLines([declined()])}`;
    const { code, stderr } = await run(app.url, 'learn acme log.jsonl', log);
    expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining(message) });
    expect(stderr).not.toContain('MARKER');
    expect(await runs()).toHaveLength(2);
  });

  it('stops at a fault in the file itself, and keeps what came before with its rules', async () => {
    const lookUp = (id) => [
      user(`kettle W-${id}`),
      ...called('find_order', 'ok', { id: `W-${id}` }),
    ];
    const log = [1, 2, 3, 4, 5, 6].map((id) => refund({ messages: lookUp(id), subjectId: id }));
    const { code, stderr } = await run(app.url, 'learn acme -', JSON.stringify(log).slice(0, -9));
    expect([code, (await runs()).length]).toEqual([2, 5]);
    expect(stderr).toContain('item 6: is not JSON, or is cut off');
    const { items } = unwrap(await app.store.listRules({ scope: 'acme' }));
    expect(items).toMatchObject([{ kind: 'prefetch', tool: 'find_order' }]);
  });

  it('gives what it learned beside the first ten of the bad lines', async () => {
    const log = [refund(), ...Array(150).fill(refund({ success: 1 })), declined()];
    const { code, stdout } = await run(app.url, 'learn acme log.jsonl --json', log);
    const { ok, value, error } = JSON.parse(stdout);
    expect([code, ok, value.learned, error.code]).toEqual([2, false, 2, 'Validation']);
    expect(error.message).toMatch(/^150 of the conversations .*(\n {2}line \d+: .*){10}$/);
  });

  it('stops at a file whose first hundred lines are all bad', async () => {
    const log = [...Array(100).fill(refund({ success: 1 })), refund()];
    const { code, stderr } = await run(app.url, 'learn acme log.jsonl', log);
    expect([code, await runs()]).toEqual([2, []]);
    expect(stderr).toContain('stopped, since the first 100 conversations');
  });

  it('stores no plain text beside encoded payloads unless it is told to', async () => {
    await write(
      'codec.mjs',
      `${EMBEDDER} export const payloadCodec = { encode: btoa, decode: atob };`,
    );
    await learn([refund()], '', 'codec.mjs');
    expect(await run(app.url, 'learn acme log.jsonl', [refund()])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('name the payloadCodec'),
    });
  });
});

describe('backtest', () => {
  /** Lines with the same words, calls and results would be copies, and so of one task. */
  const distinct = ({ messages, ...line }) => ({
    ...line,
    messages: messages.map((it, index) => (index === 2 ? { ...it, content: line.task } : it)),
  });
  const tracking = (task) =>
    distinct({
      task,
      success: true,
      messages: chat('where is that parcel now', 'find_order', 'track_parcel'),
    });
  const tasks = ['a', 'b', 'c', 'd', 'e', 'f'];

  it('embeds each request once, for learning and replaying', async () => {
    const log = tasks.map((task) => refund({}, `refund kettle ${task}`));
    await valueOf(undefined, 'backtest log.jsonl --folds 2', log);
    const batches = await readFile(join(cli.folder, 'batches'), 'utf8');
    expect(batches.match(/[1-9]\d*/g)).toEqual(['6']);
  });

  it('scores memory beside the last-tool baseline, with no database', async () => {
    const log = tasks.flatMap((task) => [distinct(declined({ task })), tracking(task)]);
    const command = 'backtest log.jsonl --folds 2 --subject-per-line --changing refund';
    const report = await valueOf(undefined, command, log);

    // Each refund makes three calls that are advised, of which one fails, and each tracking two.
    expect(report).toMatchObject({
      ...{ conversations: 12, succeeded: 12, tasks: 6, folds: 2 },
      allTools: {
        memory: { advised: 30, right: 0.8, steps: 24, foreseen: 1 },
        lastTool: { advised: 12, right: 1, steps: 24, foreseen: 0.5 },
      },
      changingTools: {
        memory: { advised: 12, right: 0.5, steps: 6, foreseen: 1 },
        lastTool: { advised: 0, right: null, steps: 6, foreseen: 0 },
      },
      toolErrors: { all: 6, withLesson: 6, warned: 6, warnedShareOfAll: 1 },
      requests: { all: 42 },
      note: expect.stringContaining('not a gain'),
    });
    expect(report.byFold.map(({ allTools }) => allTools.memory.advised)).toEqual([15, 15]);
    expect(report.confidence.reduce((sum, { cases }) => sum + cases, 0)).toBe(30);
    expect(report.requests.meanLessons).toBeGreaterThan(0);
    expect(report.requests.medianCharacters).toBeGreaterThan(100);
  });

  it.each([
    ['backtest log.jsonl', 'has 1 task, too few for 5 folds'],
    ['backtest log.jsonl --folds 1', '--folds must be 2 to 20'],
    ['backtest -', 'must be a regular file'],
    ['backtest absent.jsonl', 'no such file'],
  ])('refuses "%s"', async (command, message) => {
    expect(await run(undefined, command, [tracking('a'), tracking('a')])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });

  describeOnServer('with --on-server', () => {
    const app = useFreshApp();
    const backtest = (log) => valueOf(app.url, 'backtest log.jsonl --on-server --folds 2', log);
    const same = (task, tool, success = true) => ({
      task,
      success,
      messages: chat('please refund my broken kettle', tool),
    });

    it('tries no task on itself, and hides from memory which tools it will call', async () => {
      const log = ['a', 'a', 'b', 'b'].map((task) => same(task, `tool_${task}`));
      const wrong = { advised: 4, right: 0, steps: 4, foreseen: 0 };
      const { allTools } = await backtest([...log, same('a', 'tool_c', false)]);
      expect(allTools.lastTool).toEqual(wrong);
      expect(allTools.memory).toMatchObject({ right: 0, steps: 4, foreseen: 0 });
    });

    it.each([
      ['ends', []],
      ['first asks the user', [user('yes'), ...called('refund'), reply()]],
    ])('counts advice as wrong where the agent %s', async (_, later) => {
      const { messages } = distinct(same('b', 'find_order'));
      const other = { task: 'b', success: true, messages: [...messages, ...later] };
      const { allTools } = await backtest([refund({ task: 'a' }), other]);
      expect(allTools.memory).toMatchObject({ advised: 3, right: 2 / 3 });
    });

    it.each([
      ['a copy', (messages) => messages],
      ['an earlier state', (messages) => messages.slice(0, 5)],
      ['a state that awaits a result', (messages) => messages.slice(0, 4)],
    ])('tries no conversation on %s of itself', async (_, stateOf) => {
      const log = ['kettle', 'parcel', 'invoice'].flatMap((topic) => {
        const tools = [1, 2, 3].map((step) => `${topic}_${step}`);
        const line = { success: true, messages: chat(`about my ${topic}`, ...tools) };
        const other = { ...line, loggedAt: 2, messages: stateOf(line.messages) };
        return topic === 'parcel' ? [line, other] : [other, line];
      });
      expect(await backtest(log)).toMatchObject({
        ...{ conversations: 6, tasks: 3 },
        allTools: { memory: { foreseen: 0 } },
      });
    });

    it("leaves nothing in the application's database, or beside it", async () => {
      unwrap(await app.store.remember(lesson('refund', { scope: 'backtest-1' })));
      const { stdout } = await run(app.url, 'backtest log.jsonl --on-server', tasks.map(tracking));

      expect(stdout).toMatch(/All tools: memory +100.0% of 12 +100.0% of 12\n[^]*not a gain/);
      expect(await app.dataSource.query('SELECT FROM mnemosyne.executions')).toHaveLength(1);
      // Another file's backtest may be running, but its database is in use for all but a moment.
      const unused = `
        SELECT FROM pg_database WHERE datname LIKE 'mnemosyne_backtest%'
          AND oid NOT IN (SELECT datid FROM pg_stat_activity WHERE datid IS NOT NULL)`;
      await until(async () => (await app.dataSource.query(unused)).length === 0);
    });
  });
});
