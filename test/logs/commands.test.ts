import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeEach, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { proceduresIn } from '../agent/agent-app.js';
import { called, calling, chat, reply, request, result, user } from '../agent/chat-logs.js';
import { useFreshApp, useScript } from '../operations/support.js';
import { describeOnServer } from '../support/database.js';
import { FIXTURES, MODULE, toLines } from './support.js';

describeOnServer('the commands that read a log', () => {
  const cli = useScript('lib/cli/main.ts');
  const app = useFreshApp();
  const pathOf = (name) => join(cli.folder, name);
  const start = (command, env = {}) =>
    cli.start([...command.split(' '), '--module', 'app.mjs'], { DATABASE_URL: app.url, ...env });
  async function run(command, log, env?) {
    await writeFile(pathOf('log'), typeof log === 'string' ? log : toLines(log));
    return start(command, env).ended;
  }
  const judged = async () => (await readFile(pathOf('judged'), 'utf8')).split('\n').filter(Boolean);
  const runs = async () => unwrap(await app.executions.list({ scope: 'acme' })).items;

  beforeEach(async () => {
    await writeFile(pathOf('app.mjs'), MODULE);
    await writeFile(pathOf('judged'), '');
    await rm(pathOf('log.verdicts'), { force: true });
  });

  it('learn one procedure from every format, once told that the runs succeeded', async () => {
    const join = (areTraces) =>
      Object.keys(FIXTURES)
        .filter((name) => name.startsWith('otlp') === areTraces)
        .map((name) => FIXTURES[name].replaceAll('chat-1', name))
        .join('');
    expect(await run('learn acme log', join(false))).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/line 1: has no verdict .* --judge .* --assume-success/),
    });
    const learn = async (log) => (await run('learn acme log --assume-success', log)).stdout;
    expect(await learn(join(false))).toBe('Learned 8 conversations.\n');
    expect(await learn(join(true))).toBe('Learned 7 conversations.\n');
    expect(await learn(join(true))).toContain('Skipped 7 that the scope had learned already.');
    expect(await proceduresIn(app, 'acme')).toMatchObject([{ runs: 15, successes: 15 }]);
  });

  it('refuse the whole conversation of a span that was cut off, and read the others', async () => {
    const traces = (id) => FIXTURES['otlp-genai-ai-sdk'].replace(/chat-1|(?<="traceId":")/g, id);
    const cutOff = traces('c').replace(/("gen_ai.input.messages".*?"stringValue":")\[/, '$1');
    const log = cutOff + traces('a') + traces('b').replaceAll('kettle', 'toaster');
    const stderr = expect.stringMatching(/1 of the conversations .*\n {2}span \d+: input: is not/);
    expect(await run('learn acme log --assume-success', log)).toMatchObject({
      ...{ code: 2, stdout: 'Learned 2 conversations.\n', stderr },
    });
    const tried = await run('backtest log --assume-success --on-server --folds 2 --json', log);
    expect(tried.code).toBe(2);
    expect(JSON.parse(tried.stdout)).toMatchObject({
      ...{ ok: false, value: { conversations: 2 }, error: { message: stderr } },
    });
  });

  it('say what they leave out, and why', async () => {
    const wrong = request('refund');
    const log = [
      { messages: chat('a kettle', 'ask MARKER', 'refund') },
      { messages: chat('a toaster', 'find_order', 'refund'), tools: ['refund'] },
      {
        messages: [
          user('a pan'),
          { ...calling(wrong), weight: 0 },
          result(wrong),
          ...called('swap'),
        ],
      },
      { messages: [result(wrong), ...chat('a pot', 'refund')] },
    ];
    const lines = [
      'Skipped 1 in which calls or results are missing, as after a summary.',
      'Left out 1 call whose name no tool can have, first in line 1.',
      'Left out 1 call of a tool that is not declared (find_order), first in line 2.',
      'Left out 1 call with a weight of 0, first in line 3.\n',
    ].join('\n');
    expect((await run('learn acme log --assume-success', log)).stdout).toBe(
      `Learned 3 conversations.\n${lines}`,
    );
    expect((await proceduresIn(app, 'acme')).map(({ tools }) => tools).sort()).toEqual([
      'refund',
      'swap',
    ]);
    expect(
      (await run('backtest log --assume-success --on-server --folds 2', log)).stdout,
    ).toContain(lines);
  });

  it('say first how often --judge will ask, and show the evaluator only what may be stored', async () => {
    unwrap(await app.store.eraseSubject({ scope: 'acme', subjectId: 'gone' }));
    const good = {
      messages: [
        user('a kettle, password=hunter2hunter2'),
        ...called('refund', 'MARKER'),
        reply('Sent.'),
      ],
    };
    const others = ['a bad pan', 'I am unsure', 'my lawyer'].map((it) => ({
      messages: chat(it, 'refund'),
    }));
    const { stdout, stderr } = await run('learn acme log --judge --json', [
      ...[good, good, ...others, { messages: chat('no tools') }],
      { messages: chat('a pot', 'refund'), success: false },
      { messages: chat('an old one', 'refund'), subjectId: 'gone' },
    ]);

    expect(stderr).toMatch(/^reading\nThis takes 3 calls of the evaluator/);
    expect(JSON.parse(stdout).value).toMatchObject({
      learned: 3,
      known: 1,
      noVerdict: 1,
      blocked: 1,
      noTools: 1,
      erased: 1,
    });
    const shown = await judged();
    expect(shown).toHaveLength(3);
    expect(shown.join()).toContain('"answer":"Sent."');
    expect(shown.join()).not.toMatch(/MARKER|hunter2/);
    expect(
      (await runs())
        .map(({ verdict }) => verdict && `${verdict.by} ${verdict.success}`)
        .filter(Boolean)
        .sort(),
    ).toEqual(['agent false', 'evaluator false', 'evaluator true']);
  });

  it('pay for no verdict twice, after a failure or a backtest', async () => {
    const log = ['one', 'two', 'three', 'unsure'].map((it) => ({ messages: chat(it, 'refund') }));
    expect(await run('learn acme log --judge', log, { REFUSE: 'two' })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('line 2: the evaluator failed'),
    });
    expect(await run('backtest log --judge --on-server --folds 2', log)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('This takes 1 call of'),
    });
    expect(await run('learn acme log --judge', log)).toMatchObject({
      stdout: 'Learned 3 conversations.\nSkipped 1 on which the evaluator gave no verdict.\n',
      stderr: expect.stringContaining('This takes 0 calls of'),
    });
    expect(await judged()).toHaveLength(4);
  });

  it('show what memory and a playbook would have said and done in a backtest', async () => {
    await mkdir(pathOf('playbook/refund'), { recursive: true });
    await writeFile(
      pathOf('playbook/refund/SKILL.md'),
      '---\nname: refund\ndescription: a kettle\n---\nBe kind.\n',
    );
    await writeFile(
      pathOf('playbook/playbook.yaml'),
      'checks:\n  - { tool: refund, needs: check_policy, status: approved }\n',
    );
    const log = ['a', 'b', 'c', 'd'].map((id) => ({
      messages: [
        user('a kettle'),
        ...called('find_order', `\u001b[31m${id}`, { id }),
        ...called('refund', 'Error: no'),
        reply('Sorry.'),
      ],
      tools: ['find_order', 'check_policy', 'refund'],
    }));
    const { stdout } = await run(
      'backtest log --assume-success --on-server --folds 2 --playbook playbook --show 1',
      log,
    );

    const labels = stdout.slice(0, stdout.indexOf('\n\n')).match(/^ {2}\w+/gm);
    expect(labels.join('')).toBe(
      '  user  memory  call  result  memory  call  held  failed  memory  agent',
    );
    expect(stdout).toMatch(
      /^The conversation in line 1, which succeeded:[^]*Be kind\.[^]*find_order \{ id: 'a' \}[^]*held .*[^]*check_policy/,
    );
    expect(stdout).toMatch(/Successful runs in which a call is held +100.0% of 4/);
    expect(stdout).not.toContain('line 2');
    expect(stdout).not.toContain('\u001b');
  });

  it.each([
    ['backtest log --playbook absent', 'no such file'],
    ['learn acme - --judge', 'must be a regular file'],
    ['learn acme log --judge --assume-success', 'cannot be used with'],
  ])('refuse "%s"', async (command, message) => {
    expect(await run(command, [])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(message),
    });
  });
});
