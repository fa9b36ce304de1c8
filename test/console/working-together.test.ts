import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { capture, graphOf, newScope } from '../support/fixtures.js';
import {
  alertOf,
  button,
  describeInChromium,
  focusOn,
  hold,
  link,
  PHONE,
  useBrowser,
} from './browser.js';
import { useAgent, useConsole } from './host.js';

describeInChromium('the console', () => {
  const agent = useAgent();
  const open = useBrowser();
  const host = useConsole(agent);

  async function reviewing(options = {}) {
    const scope = newScope();
    const next = await agent.propose(scope, { name: 'Another', graph: graphOf('delete') });
    const receipt = await agent.propose(scope);
    const page = await open(host, scope, `review/${receipt.reasonletId}`, options);
    await page.getByRole('option', { name: 'find_order' }).waitFor();
    await link(page, 'Review 2 waiting').waitFor();
    const statusOf = async (receipt) => (await agent.stored(scope, receipt)).status;
    return { scope, receipt, next, page, statusOf };
  }

  describe('beside other people', () => {
    it.each([
      ['reject', ['Approve'], 'Retired'],
      ['approve', ['Reject…', 'Reject'], 'Active'],
    ])('says that someone else chose to %s before %j', async (decision, clicks, status) => {
      const { scope, receipt, page, statusOf } = await reviewing();
      unwrap(await agent.memory[decision]({ scope, ...receipt }));
      for (const name of clicks) await button(page, name).click();

      expect(await alertOf(page)).toContain('Someone else decided');
      await page.getByRole('row', { name: `1.0 ${status}` }).waitFor();
      await link(page, 'Review 1 waiting').waitFor();
      expect(await statusOf(receipt)).toBe(status.toLowerCase());
    });

    it.each([
      ['approveLesson', 'Retire…', 'Retire', 'active'],
      ['retireLesson', 'Approve…', 'Approve', 'retired'],
    ])('says that someone else chose %s before %s', async (decision, opens, confirms, status) => {
      const scope = newScope();
      const evaluation = { success: false, lesson: 'Check the policy first.' };
      unwrap(await agent.store.remember({ ...capture(scope), evaluation }));
      const lessons = async () => unwrap(await agent.store.listLessons({ scope })).items;
      const page = await open(host, scope, 'lessons');
      await button(page, opens).click();
      unwrap(await agent.store[decision]({ scope, lessonId: (await lessons())[0]!.id }));
      await button(page, confirms).click();

      await page.getByRole('dialog').waitFor({ state: 'hidden' });
      expect(await alertOf(page)).toContain('Someone else decided on this lesson');
      expect(await lessons()).toMatchObject([{ status }]);
    });

    it('keeps both names if someone gave one while the dialog was open', async () => {
      const scope = newScope();
      const receipt = await agent.teach(scope);
      const page = await open(host, scope, `procedures/${receipt.reasonletId}`);
      const storedName = async () => (await agent.stored(scope, receipt)).name;

      await button(page, 'Rename…').click();
      // The page shows this character as its code, which must not pass for a further change.
      const name = 'Theirs\u200B';
      unwrap(await agent.store.rename({ scope, reasonletId: receipt.reasonletId, name }));
      await page.evaluate('dispatchEvent(new Event("focus"))');
      await page.locator('h2', { hasText: 'Theirs' }).waitFor();
      await page.getByLabel('Name', { exact: true }).fill('Mine');
      await button(page, 'Rename').click();
      expect(await alertOf(page)).toContain('Someone else renamed this procedure to “Theirs');
      expect(await storedName()).toBe(name);

      await button(page, 'Rename').click();
      await page.getByRole('dialog').waitFor({ state: 'hidden' });
      expect(await storedName()).toBe('Mine');
    });

    it('shows feedback that came first, and loses neither', async () => {
      const scope = newScope();
      const receipt = await agent.teach(scope);
      const page = await open(host, scope, `procedures/${receipt.reasonletId}`);
      await button(page, 'Give feedback').click();
      // The page shows this character as its code, which must not pass for a further change.
      const theirs = { worked: false, utility: 0.333, comment: 'No money\u200B came' };
      unwrap(
        await agent.memory.recordFeedback({ scope, executionId: receipt.executionId, ...theirs }),
      );
      const feedback = async () => (await agent.stored(scope, receipt)).runs[0]!.feedback;

      await page.getByLabel('It worked').check();
      await page.getByLabel('Comment').fill('Paid on Monday');
      await button(page, 'Save').click();
      expect(await alertOf(page)).toContain('Someone else gave feedback first');
      expect(await page.getByRole('region', { name: 'Saved by someone' }).textContent()).toMatch(
        /Failed says a person.*33%.*No money/,
      );
      expect(await feedback()).toEqual(theirs);

      await button(page, 'Save').click();
      await page.getByText('Feedback saved').waitFor();
      const comment = expect.stringMatching(/^No money.* came\n\nPaid on Monday$/);
      expect(await feedback()).toEqual({ worked: true, utility: 0.333, comment });
    });

    it('keeps a row and its page in step as runs arrive', async () => {
      const scope = newScope();
      const receipt = await agent.teach(scope);
      const page = await open(host, scope);
      await link(page, '100% of 1 run').waitFor();

      await agent.run(scope, receipt, false);
      await link(page, 'Refund an order').click();
      await page.getByText('1 of 2 runs').waitFor();
      await link(page, '50% of 2 runs').waitFor();

      await agent.run(scope, receipt, false, false);
      await page.evaluate('dispatchEvent(new Event("focus"))');
      await page.getByText('1 of 4 runs').waitFor();
      await link(page, '25% of 4 runs').waitFor();
    });
  });

  describe('with a slow server', () => {
    it('keeps a dialog open while it works, and tells the outcome to one who leaves', async () => {
      const { page } = await reviewing();
      const { request } = await hold(page, 'reject');
      await button(page, 'Reject…').click();
      await button(page, 'Reject').click();
      await request;
      await button(page, 'Cancel').click({ force: true });
      await page.keyboard.press('Escape');
      expect(await page.getByRole('dialog').isVisible()).toBe(true);

      // As the browser's Back button would.
      await page.goto(page.url().replace(/#.*/, '#/review'));
      await page.getByRole('dialog').waitFor({ state: 'hidden' });
      await (await request).abort();
      expect(await alertOf(page)).toMatch(/^Reject version 1.0: .* may have been made/);
    });

    it('stays where the person went during an approval', async () => {
      const { page, next } = await reviewing();
      const { release } = await hold(page, 'approve');
      await button(page, 'Approve').click();
      await link(page, 'Another').click();
      await page.getByRole('heading', { name: 'Another' }).waitFor();
      await release();

      await page.getByText('Approved: Refund an order').waitFor();
      await link(page, 'Review 1 waiting').waitFor();
      expect(page.url()).toContain(next.reasonletId);
    });

    it('approves once, however long after the first tap the second comes', async () => {
      const { page, receipt, next, statusOf } = await reviewing(PHONE);
      const approvals: unknown[] = [];
      page.on(
        'request',
        (request) => request.url().endsWith('/approve') && approvals.push(request),
      );
      const { x, y } = (await button(page, 'Approve').boundingBox())!;
      const tap = () => page.touchscreen.tap(x + 20, y + 20);

      const { request, release } = await hold(page, 'lineage');
      await tap();
      await tap();
      await request;
      await tap();
      await release();
      await link(page, 'Next to review').waitFor();
      await tap();

      await link(page, 'Next to review').click();
      await page.getByRole('heading', { name: 'Another' }).waitFor();
      expect(approvals).toHaveLength(1);
      expect([await statusOf(receipt), await statusOf(next)]).toEqual(['active', 'pending_review']);
    });

    it('gives up on a server that hangs', async () => {
      const { page } = await reviewing();
      await page.clock.install();
      const { request } = await hold(page, 'list');
      await link(page, 'Procedures').click();
      await request;
      await page.getByText('Loading…').waitFor();
      await page.clock.fastForward(30_000);
      await page.getByText('took too long').waitFor();
    });
  });

  describe('with a failing server', () => {
    it('blames nobody when an approval whose answer was lost is tried again', async () => {
      const { page, receipt, statusOf } = await reviewing();
      await page.route('**/api/lineage', (route) => route.abort());
      const { request } = await hold(page, 'approve');
      await button(page, 'Approve').click();
      await (await request).fetch();
      await (await request).abort();
      await page.getByText('trying again is safe').waitFor();
      expect(await statusOf(receipt)).toBe('active');

      await button(page, 'Approve').click();
      await page.getByText('Approved: Refund an order').waitFor();
    });

    it('offers one retry for the whole page, which stays', async () => {
      const { page } = await reviewing();
      await page.route(/api\/(?!approve)/, (route) => route.abort());
      await button(page, 'Approve').click();
      await page.getByText('Approved: Refund an order').waitFor();
      expect(await alertOf(page)).toBe('The server cannot be reached.Try again');
      await link(page, 'Another').waitFor();

      await page.unrouteAll();
      await button(page, 'Try again').click();
      await page.getByRole('row', { name: '1.0 Active' }).waitFor();
      await page.getByRole('alert').waitFor({ state: 'hidden' });
      await focusOn(page.getByRole('heading', { name: 'Refund an order' }));
    });

    it('keeps the list when more cannot be shown, and the focus when the last has been', async () => {
      const scope = newScope();
      for (let index = 0; index <= 50; index++) {
        await agent.propose(scope, { name: `Task ${index}.`, graph: graphOf(`t${index}`) });
      }
      const page = await open(host, scope);
      await link(page, 'Task 1.').waitFor();
      const { request } = await hold(page, 'list');
      await button(page, 'Show more procedures').click();
      await (await request).fulfill({ status: 502, body: '<h1>Bad Gateway</h1>' });

      expect(await alertOf(page)).toContain('The server is not working');
      expect(await page.locator('.list li').count()).toBe(50);
      await button(page, 'Try again').click();
      await focusOn(link(page, 'Task 0.'));
    });

    it('says in its own words what went wrong, and offers only what can help', async () => {
      const scope = newScope();
      const { reasonletId, executionId } = await agent.teach(scope, { impersonal: true });
      await agent.run(scope, { reasonletId }, true);
      const page = await open(host, scope, `run/${executionId}`);
      const visit = (route) => page.goto(page.url().replace(/#.*/, `#/${route}`));
      const says = (text) => page.getByRole('alert').filter({ hasText: text }).waitFor();

      await button(page, 'Give feedback').click();
      unwrap(await agent.memory.eraseSubject({ scope, subjectId: 'customer-7' }));
      await page.getByLabel('It failed').check();
      await button(page, 'Save').click();
      await page.getByRole('dialog').getByText('may have been erased').waitFor();
      await button(page, 'Cancel').click();
      await says(/^This run is not in this scope.*pruned.$/);

      await visit(`procedures/${reasonletId.slice(0, 20)}`);
      await says(/^This link is incomplete.*procedures.$/);

      for (const [words, answer] of [
        [/^Another page answered.*Reload$/, { body: '<h1>Sign in</h1>' }],
        [/^You are signed out.*Reload$/, { status: 302, headers: { location: '/in' } }],
        [/^The server is not working.*Try again$/, { status: 500, json: { message: '{"a":1}' } }],
      ] as const) {
        await page.route('**/api/activity', (route) => route.fulfill(answer));
        await visit(`overview?as=${JSON.stringify(answer)}`);
        await says(words);
      }
      await page.unrouteAll();
      await button(page, 'Try again').click();
      await focusOn(page.getByRole('main'));
    });
  });
});
