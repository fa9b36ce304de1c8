import { expect, it } from '@jest/globals';
import { UnauthorizedException } from '@nestjs/common';
import { unwrap } from 'nestjs-mnemosyne';
import { renderAdvice } from 'nestjs-mnemosyne/agent';
import { itOnServer } from '../support/database.js';
import { graphOf, newScope } from '../support/fixtures.js';
import { alertOf, button, describeInChromium, link, useBrowser } from './browser.js';
import { useAgent, useConsole } from './host.js';

const REFUND = {
  key: 'refund',
  name: 'Refnud',
  questions: ['money back'],
  graph: graphOf('find_order', 'refund'),
};
const CHECK = { tool: 'refund', needs: 'check_policy' };

const field = (page, label) => page.getByLabel(label, { exact: true });
const step = (page, number) => page.getByRole('group', { name: `Step ${number}` });

describeInChromium('a supervisor who corrects', () => {
  const parentScope = (scope) => /^branch of (.*)/.exec(scope)?.[1];
  const agent = useAgent({ parentScope });
  const open = useBrowser();
  const host = useConsole(agent);

  const define = async (scope, changes = {}) =>
    unwrap(await agent.memory.define({ scope, ...REFUND, ...changes }));
  const stored = async (scope, key = 'refund') =>
    unwrap(await agent.store.getDefinition({ scope, key })).current;
  const lessons = async (scope) =>
    unwrap(await agent.store.listLessons({ scope, status: 'active' })).items;

  async function save(page) {
    await button(page, 'Save and put in force').click();
    await page.getByRole('row', { name: 'In force' }).waitFor();
  }

  it('edits a definition, sees what the model gets, and goes over to the app’s new text', async () => {
    const scope = newScope();
    await agent.teach(scope, { question: 'rules', graph: graphOf('check_policy') });
    const { reasonletId } = await define(scope);
    const page = await open(host, scope, `procedures/${reasonletId}`);

    await button(page, 'Edit').click();
    await field(page, 'Name').fill('Refund');
    await page.getByLabel('Instructions').fill('Ask why.\nBe kind.');
    await button(page, 'Add a step').click();
    await step(page, 3).getByLabel('Tool').fill('Check policy');
    await button(page, 'Use check_policy').click();
    await button(step(page, 3), 'Move up').click();
    await step(page, 2).getByLabel('Then').selectOption('branch');
    await field(page, 'If').fill('it allows one');
    const text = await page.locator('pre', { hasText: 'it allows one' }).textContent();
    expect(text).toMatch(
      /Ask why.\nBe kind.*2. Call check_policy. If "it allows one", go to step 3/s,
    );
    await save(page);
    const advice = unwrap(await agent.memory.advise({ scope, question: 'money back' }));
    expect(renderAdvice(advice, {})).toBe(text);

    expect(await define(scope, { name: 'Give money back' })).toMatchObject({ kind: 'edit_kept' });
    await page.reload();
    await link(page, 'See the app’s text').click();
    await button(page, 'View…').first().click();
    await button(page, 'Put in the form').click();
    await save(page);
    expect(await stored(scope)).toEqual({
      ...REFUND,
      key: undefined,
      name: 'Give money back',
      edited: false,
    });
  });

  it('keeps a new procedure through a taken key, an expired sign-in and a reload', async () => {
    const scope = newScope();
    await define(scope);
    const page = await open(host, scope);
    await button(page, 'Write a procedure').click();
    await field(page, 'Name').fill('Refund');
    await page.getByLabel('Requests').fill('close it\n\nlet me go\n');
    await page.getByLabel('Instructions').fill('Offer a pause first.');
    await button(page, 'Save and put in force').click();
    expect(await alertOf(page)).toContain('Another procedure has this key');

    await field(page, 'Name').fill('Close an account');
    host.authorize = () => Promise.reject(new UnauthorizedException());
    await button(page, 'Save and put in force').click();
    await page.getByText('Sign in again in another tab').waitFor();
    await button(page, 'Reload').waitFor();
    host.authorize = () => true;
    await page.reload();
    await save(page);
    await page.getByText('Offer a pause first.').waitFor();
    expect((await stored(scope, 'close-an-account')).questions).toEqual(['close it', 'let me go']);
  });

  it('is told of a change that came first, and loses neither text', async () => {
    const scope = newScope();
    const page = await open(host, scope, `edit/${(await define(scope)).reasonletId}`);
    await field(page, 'Name').fill('Mine');
    await define(scope, { name: 'Theirs' });
    await button(page, 'Save and put in force').click();
    expect(await alertOf(page)).toContain('has changed since you began');
    await save(page);
    expect(unwrap(await agent.store.getDefinition({ scope, key: 'refund' }))).toMatchObject({
      current: { name: 'Mine', graph: REFUND.graph },
      revisions: [{ name: 'Theirs' }, { name: 'Refnud' }],
    });
  });

  itOnServer(
    'keeps both texts of a lesson through a long paste, an outage and a refusal',
    async () => {
      const scope = newScope();
      const { lessonId } = unwrap(await agent.memory.addLesson({ scope, text: 'Old.' }));
      const page = await open(host, scope, 'lessons');
      await button(page, 'Rewrite…').click();
      await field(page, 'Lesson').fill('x'.repeat(401));
      await button(page, 'Add').click();
      await page.getByText('401 of 400 characters').waitFor();
      await field(page, 'Lesson').fill('New.');

      // The server ends the rewrite's connection after it has retired the old lesson.
      await agent.dataSource.query(`
      CREATE FUNCTION hang_up() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END'`);
      await agent.dataSource.query(`
      CREATE TRIGGER hang_up BEFORE INSERT ON mnemosyne.lessons FOR EACH ROW EXECUTE FUNCTION hang_up()`);
      await button(page, 'Add').click();
      await page.getByRole('dialog').getByText('is not available').waitFor();
      await agent.dataSource.query('DROP FUNCTION hang_up CASCADE');
      expect(await lessons(scope)).toMatchObject([{ text: 'Old.' }]);

      unwrap(await agent.store.retireLesson({ scope, lessonId }));
      await button(page, 'Add').click();
      await page.getByText('yours is not added yet').waitFor();
      await button(page, 'Add').click();
      await page.getByText('Lesson added').waitFor();
      expect(await lessons(scope)).toMatchObject([{ text: 'New.' }]);
    },
  );

  it('is offered only what is permitted, and is told when a permission has gone', async () => {
    const scope = newScope();
    const { reasonletId } = await define(scope);
    unwrap(await agent.memory.addCheck({ scope, ...CHECK }));
    host.authorize = (_, __, action) => action === 'read' || action === 'reviewRules';
    const page = await open(host, scope, `procedures/${reasonletId}`);
    const buttons = () => page.getByRole('button', { name: /Edit|Write|…/ }).allTextContents();

    await page.getByRole('option', { name: 'find_order' }).waitFor();
    expect(await buttons()).toEqual([]);
    expect(await page.getByRole('navigation').textContent()).not.toMatch(/Lessons|Recall/);
    expect(await page.getByRole('alert').count()).toBe(0);

    await link(page, 'Rules').click();
    await button(page, 'Retire…').waitFor();
    expect(await buttons()).toEqual(['Retire…']);
    await button(page, 'Retire…').click();
    host.authorize = (_, __, action) => action === 'read';
    await button(page, 'Retire').click();
    expect(await alertOf(page)).toContain('You do not have permission');
  });

  it('sees where inherited items come from, and cannot change them', async () => {
    const company = newScope();
    const scope = `branch of ${company}`;
    await define(company, { instructions: 'Ask why.' });
    unwrap(await agent.memory.addLesson({ scope: company, text: 'Be brief.' }));
    const { ruleId } = unwrap(await agent.memory.addCheck({ scope: company, ...CHECK }));
    const page = await open(host, scope);
    const changers = page.getByRole('button', { name: /Edit|Retire|Approve|Rewrite/ });

    for (const [way, text] of [
      [`Refnud From ${company}`, 'Ask why.'],
      ['Lessons', 'Be brief.'],
      ['Rules', 'refund needs a successful call'],
    ]) {
      await link(page, way).click();
      await page.getByText(text!).waitFor();
      await page.getByText(`Inherited from ${company}`).waitFor();
      expect(await changers.count()).toBe(0);
    }
    expect(unwrap(await agent.store.list({ scope })).items).toEqual([]);

    const [{ id: reasonletId }] = (await host.ask('inherited', { scope })).procedures;
    const departure = await agent.propose(scope, { graph: graphOf('x'), parentId: reasonletId });
    for (const [operation, input] of [
      ['retire', { reasonletId }],
      ['approve', departure],
      ['saveDefinition', REFUND],
      ['retireRule', { ruleId }],
    ] as const) {
      expect(await host.ask(operation, { scope, ...input })).toMatchObject({ code: 'Inherited' });
    }
  });
});
