import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { graphOf, newScope } from '../support/fixtures.js';
import { button, describeInChromium, focusOn, useBrowser } from './browser.js';
import { PLATFORMS, useAgent, useConsole } from './host.js';

describeInChromium('a supervisor', () => {
  const agent = useAgent();
  const open = useBrowser();
  const host = useConsole(agent);

  describe.each(Object.keys(PLATFORMS))('on %s', (platform) => {
    const host = useConsole(agent, platform, (app) => app.enableCors({ origin: true }));
    const elsewhere = useConsole(agent, platform, (app) =>
      app
        .getHttpAdapter()
        .get('/blank', (_, response) => response.type('text/plain').send('blank')),
    );

    it('works through the review queue with the keyboard alone', async () => {
      const scope = newScope();
      const risky = await agent.propose(scope, { name: 'Risky', graph: graphOf('delete') });
      const sound = await agent.propose(scope, { name: 'Sound' });
      const page = await open(host, scope, 'review');
      const press = async (...keys) => {
        for (const key of keys) await page.keyboard.press(key);
      };

      await page.getByRole('link', { name: 'Review 2 waiting' }).waitFor();
      await page.getByRole('link', { name: 'Risky' }).waitFor();
      await press('Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'ArrowDown', 'ArrowUp', 'Enter');
      await focusOn(page.getByRole('heading', { name: 'Sound' }));
      await press('Tab', 'Enter');
      await focusOn(page.getByRole('heading', { name: 'Risky' }));
      await press('Tab', 'Tab', 'Enter');
      await focusOn(button(page, 'Cancel'));
      await press('Tab', 'Enter');

      await page.getByText('Nothing to review').waitFor();
      await focusOn(page.getByRole('heading', { name: 'Waiting for review' }));
      expect((await agent.stored(scope, sound)).status).toBe('active');
      expect((await agent.stored(scope, risky)).status).toBe('retired');
    });

    it('is not made to approve by a page of another origin', async () => {
      const scope = newScope();
      const receipt = await agent.propose(scope);
      const page = await open({ url: new URL('/blank', elsewhere.url) }, scope);
      const status = await page.evaluate(
        async ([url, body]) => {
          const headers = { 'content-type': 'application/json', 'x-mnemosyne-console': '1' };
          return (await fetch(url!, { method: 'POST', headers, body })).status;
        },
        [`${host.url}/api/approve`, JSON.stringify({ scope, reasonletId: receipt.reasonletId })],
      );
      expect(status).toBe(403);
      expect((await agent.stored(scope, receipt)).status).toBe('pending_review');
    });
  });

  it('does not approve the next in the queue with the second half of a double click', async () => {
    const scope = newScope();
    const next = await agent.propose(scope, { name: 'Next', graph: graphOf('delete') });
    const { reasonletId } = await agent.propose(scope);
    const page = await open(host, scope, `review/${reasonletId}`);
    const approvals: unknown[] = [];
    page.on('request', (request) => request.url().endsWith('/approve') && approvals.push(request));

    await page.getByRole('link', { name: 'Next' }).waitFor();
    await button(page, 'Approve').click();
    await page.getByRole('heading', { name: 'Next' }).waitFor();
    await button(page, 'Approve').dispatchEvent('click', { detail: 2 });
    await page.getByRole('link', { name: 'Procedures' }).click();
    await page.getByText('Choose a procedure').waitFor();
    expect(approvals).toHaveLength(1);
    expect((await agent.stored(scope, next)).status).toBe('pending_review');
  });

  it('sees what changed between any two versions', async () => {
    const scope = newScope();
    let parentId;
    for (const tools of [['find'], ['find', 'refund'], ['find', 'check', 'refund']]) {
      parentId = (await agent.teach(scope, { graph: graphOf(...tools), parentId })).reasonletId;
    }
    const page = await open(host, scope, `procedures/${parentId}`);
    const steps = page.getByRole('listbox', { name: 'Steps' });

    await steps.getByRole('option', { name: 'added check', selected: true }).waitFor();
    expect(await page.locator('.changes > *').allTextContents()).toEqual([
      '1 step added',
      '2 links added',
      '1 link removed',
    ]);
    await page.getByLabel('Compare with').selectOption('1.0');
    await page.getByText('2 steps added').waitFor();

    await steps.press('ArrowUp');
    await page
      .getByRole('group', { name: 'Chosen step' })
      .getByRole('button', { name: 'check' })
      .click();
    await steps.getByRole('option', { name: 'check', selected: true }).waitFor();
  });

  it('overrules a run, and edits only what was touched', async () => {
    const scope = newScope();
    const receipt = await agent.teach(scope);
    unwrap(
      await agent.memory.recordFeedback({
        scope,
        executionId: receipt.executionId,
        utility: 0.333,
      }),
    );
    const page = await open(host, scope, `procedures/${receipt.reasonletId}`);

    await button(page, 'Edit feedback').click();
    await page.getByLabel('It failed').check();
    await page.getByLabel('Correct').fill('0');
    await page.getByLabel('Comment').fill('Refunded twice');
    await button(page, 'Save').click();

    await page.getByText('says a person, against the agent’s word').waitFor();
    await page.getByText('0 of 1 judged run').waitFor();
    await focusOn(button(page, 'Edit feedback'));
    expect((await agent.stored(scope, receipt)).runs[0]?.feedback).toEqual({
      worked: false,
      correctness: 0,
      utility: 0.333,
      comment: 'Refunded twice',
    });
  });

  it('is told why a procedure cannot be retired, and retires it once it can', async () => {
    const scope = newScope();
    const receipt = await agent.teach(scope);
    const run = {
      scope,
      reasonletId: receipt.reasonletId,
      provenance: { source: 'desk' },
      position: {},
    };
    const { executionId } = unwrap(await agent.executions.start(run));
    const page = await open(host, scope, `procedures/${receipt.reasonletId}`);

    await button(page, 'Retire…').click();
    await button(page, 'Retire').click();
    expect(await page.getByRole('alert').textContent()).toMatch(/unfinished execution/);

    unwrap(await agent.executions.cancel({ scope, executionId }));
    await button(page, 'Retire').click();
    await page.getByRole('link', { name: /Refund an order.*Retired/ }).waitFor();
    expect((await agent.stored(scope, receipt)).status).toBe('retired');
  });

  it('asks what recall would answer, and sees its figures', async () => {
    const scope = newScope();
    await agent.teach(scope);
    const question = 'can I get my money back please';
    const [match] = unwrap(await agent.memory.recall({ scope, question }));
    const page = await open(host, scope, 'recall');
    const ask = async (text) => {
      await page.getByLabel('Question').fill(text);
      await page.keyboard.press('Enter');
    };

    await ask(question);
    await page.getByText('1 procedure, best first').waitFor();
    const figures = await page.locator('.matches .value').allTextContents();
    const { relevance, reliability, total } = match!.score;
    expect(figures.map((text) => Number(text.replace('−', '-')))).toEqual(
      [relevance, reliability, total].map((value) => expect.closeTo(value, 2)),
    );

    await ask('can I get my money back');
    await page.getByText('for knowing this very question').waitFor();

    await ask('how tall are giraffes');
    await page.getByText('These come closest').waitFor();
    await page.getByRole('link', { name: 'Refund an order' }).waitFor();

    await page.getByText('Options').click();
    await page.getByLabel('Available tools').fill(' find_order , email');
    await ask(question);
    await page.getByText('No procedure can be offered').waitFor();
  });

  it('is offered only what authorize allows', async () => {
    const scope = newScope();
    const { reasonletId } = await agent.propose(scope);
    host.authorize = (_, __, action) => action === 'read';
    const page = await open(host, scope, `review/${reasonletId}`);

    await page.getByRole('option', { name: 'find_order' }).waitFor();
    expect(await page.locator('body').ariaSnapshot()).not.toMatch(
      /Approve|Reject|Recall|Runs|customer-7/,
    );
  });

  it('changes scope, unless it is refused', async () => {
    const other = `${newScope()}/&?#`;
    await agent.teach(other);
    host.authorize = (_, scope) => scope !== 'secret';
    const page = await open(host, 'empty');
    await page.getByText('No procedures yet').waitFor();

    await button(page, 'Scope empty').click();
    await page.getByLabel('Open another scope').fill('secret');
    await button(page, 'Open').click();
    expect(await page.getByRole('alert').textContent()).toMatch(/permission/);

    await page.getByLabel('Open another scope').fill(other);
    await button(page, 'Open').click();
    await page.getByRole('link', { name: 'Refund an order' }).waitFor();
  });
});
