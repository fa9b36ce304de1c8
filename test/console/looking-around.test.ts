import { beforeAll, describe, expect, it } from '@jest/globals';
import { UnauthorizedException } from '@nestjs/common';
import { unwrap } from 'nestjs-mnemosyne';
import { addRuns, recordOf } from '../impact/runs.js';
import { capture, graphOf, newScope } from '../support/fixtures.js';
import { alertOf, button, describeInChromium, focusOn, link, useBrowser } from './browser.js';
import { useAgent, useConsole } from './host.js';

describeInChromium('in a scope with some history', () => {
  const agent = useAgent();
  const open = useBrowser();
  const host = useConsole(agent);
  const scope = newScope();
  let refund, waiting;

  beforeAll(async () => {
    refund = await agent.teach(scope);
    await agent.run(scope, refund, true, true, true, false);
    const parcel = await agent.teach(scope, {
      name: 'Track a parcel',
      question: 'where is it',
      graph: graphOf('ask_carrier'),
    });
    await agent.run(scope, parcel, false, false);
    waiting = await agent.propose(scope, {
      graph: graphOf('refund'),
      parentId: refund.reasonletId,
    });
    await agent.teach(scope, {
      name: 'Dead end',
      graph: graphOf('guess'),
      outcome: { success: false },
    });
  });

  const lists = (page, ...names) =>
    page
      .locator('.list ul')
      .filter({ hasText: new RegExp(`^${names.map((name) => `${name}[^%]*%[^A-Z]*`).join('')}$`) })
      .waitFor();

  it('the first page leads from what fails most to a failed run', async () => {
    const page = await open(host, scope, '', { timezoneId: 'Asia/Tokyo' });
    const panel = (name) => page.getByRole('region', { name });

    await panel('Success over time')
      .getByText(/^60% of 10 runs worked/)
      .waitFor();
    await panel('Success over time')
      .getByText(/^\w+ \d+: 60% of 10 runs/)
      .waitFor();
    await panel('Does memory help?').getByText('holdout: 0.1').waitFor();
    await link(panel('Waiting for review'), 'Refund an order').waitFor();
    expect(await panel('Failing most').getByRole('link').allTextContents()).toEqual([
      'Track a parcel',
      'Dead end',
      'Refund an order',
    ]);

    await link(panel('Failing most'), 'Refund an order').click();
    await page.getByText('All 2 versions').waitFor();
    await link(page, 'v1.0').waitFor();
    await link(page, 'Run ended').click();
    const { runs } = await agent.stored(scope, refund);
    const time = runs[0]!.startedAt.toLocaleTimeString('en', { timeZone: 'Asia/Tokyo' });
    await page.getByRole('heading', { name: `${time.split(/\s/)[0]}` }).waitFor();
    await page.getByText('Failed says the agent').waitFor();
    await page.getByText('The run had failed by the time it was recorded').waitFor();
  });

  it('a run’s page has its question, whether it was recorded whole or as it went', async () => {
    const page = await open(host, scope, `run/${refund.executionId}`);
    await page.getByText('can I get my money back').waitFor();
    await link(page, 'Refund an order').waitFor();

    const run = { scope, question: 'still there?', provenance: { source: 'desk' }, position: 0 };
    const { executionId } = unwrap(await agent.executions.start(run));
    await page.goto(page.url().replace(refund.executionId, executionId));
    await page.getByText('still there?').waitFor();
    await page.getByText('In progress').waitFor();
  });

  it('the first page charts the gain with its interval', async () => {
    const scope = newScope();
    await addRuns(agent, scope, 'withMemory', { succeeded: 27, failed: 3 });
    await addRuns(agent, scope, 'without', { succeeded: 12, failed: 18 });
    const { summary, difference } = unwrap(await agent.store.impact({ scope }));
    const { low, high } = difference.successRate!;
    const page = await open(host, scope, 'overview');

    await page.getByText(summary).waitFor();
    await page.getByText('only the 60 runs that agents made under a holdout').waitFor();
    await page.getByRole('row', { name: 'Worked 90% 40% +50.0' }).waitFor();
    const track = (await page.locator('.track').boundingBox())!;
    const range = (await page.locator('.range').boundingBox())!;
    const fromNoChange = (x) => x - (track.x + track.width / 2);
    expect(fromNoChange(range.x) / fromNoChange(range.x + range.width)).toBeCloseTo(low / high, 1);

    await page.goto(page.url().replace(scope, scope.toUpperCase()));
    await page.getByText('check its spelling').waitFor();
    expect(await page.getByText('Does memory help?').count()).toBe(0);
  });

  it('a run’s page has its steps, which failed, its group, and what was shown or withheld', async () => {
    const scope = newScope();
    const { reasonletId } = await agent.teach(scope, { name: 'The usual way' });
    const { lessonId } = unwrap(
      await agent.memory.addLesson({ scope, text: 'Ask for the order.' }),
    );
    const next = [{ tool: 'find_order', confidence: 0.8, runs: 12 }];
    const gone = crypto.randomUUID();
    const advice = [
      {
        afterSteps: 0,
        withheld: { procedures: [reasonletId, gone], next, lessons: [] },
        followed: true,
      },
      { afterSteps: 1, shown: { procedures: [], next: [], lessons: [lessonId] } },
    ];
    const { executionId } = await agent.propose(scope, {
      record: recordOf('without', { advice } as object),
    });
    const page = await open(host, scope, `run/${executionId}`);

    for (const text of [
      'Without learned advice, under a holdout of 50%',
      'that is gone',
      'Ask for the order.',
    ]) {
      await page.getByText(text).waitFor();
    }
    const steps = page.getByRole('region', { name: 'Steps' });
    await link(steps, 'The usual way').waitFor();
    expect(await steps.getByRole('listitem').allTextContents()).toEqual([
      expect.stringMatching(/^Withheld.*find_order, 80% sure from 12 runs.*model called/),
      '1. find_orderFailed',
      'Shown“Ask for the order.”',
      '2. POST /refunds',
    ]);
  });

  it('tool errors are ranked, and lessons are approved, written and retired', async () => {
    const scope = newScope();
    for (const [text, people] of [
      ['card expired', 4],
      ['no such order', 3],
    ] as const) {
      for (let person = 0; person < people; person++) {
        const provenance = { source: 'desk', subjectId: `person-${person}` };
        await agent.propose(scope, { provenance, errors: [{ tool: 'refund', text }] });
      }
    }
    const evaluation = { success: false, lesson: 'Check the policy first.' };
    unwrap(await agent.store.remember({ ...capture(scope), evaluation }));
    const lessons = async (origin) =>
      unwrap(await agent.store.listLessons({ scope, origin })).items;
    const page = await open(host, scope, 'overview');

    const errors = page.getByRole('region', { name: 'Commonest tool errors' });
    await errors.getByText(/card expired/).waitFor();
    expect(await errors.textContent()).toMatch(/card expired4 subjects.*no such order3 subjects/);

    await link(page, 'Review 3 lessons').click();
    await page.getByLabel('Origin').selectOption('From the evaluator');
    await page.getByText('card expired').waitFor({ state: 'hidden' });
    await button(page, 'Approve…').click();
    await button(page, 'Approve').click();
    await page.getByText('No lessons here').waitFor();
    await focusOn(page.getByRole('main'));
    expect(await lessons('evaluator')).toMatchObject([{ status: 'active' }]);

    await page.getByLabel('Status').selectOption('Any status');
    await button(page, 'Rewrite…').click();
    await button(page, 'Add').click();
    await page.getByText('Lesson added').waitFor();
    expect(await lessons('evaluator')).toMatchObject([{ status: 'retired' }]);

    await page.getByLabel('Origin').selectOption('Any origin');
    await button(page, 'Write a lesson…').click();
    await page.getByRole('textbox', { name: 'Lesson' }).fill('Never refund twice.');
    await page.getByLabel('Tool that').fill('refund');
    await button(page, 'Add').click();
    await button(page.getByRole('group', { name: 'Never refund twice' }), 'Retire…').click();
    await button(page, 'Retire').click();
    await page.getByText('Lesson retired').waitFor();
    expect(await lessons('person')).toMatchObject([
      { tool: 'refund', status: 'retired' },
      { text: 'Check the policy first.', status: 'active' },
    ]);
  });

  it('procedures are found by tool, sorted, and listed once each', async () => {
    const page = await open(host, scope);
    await lists(page, 'Track', 'Refund');
    await page.getByLabel('Order', { exact: true }).selectOption('Most used');
    await lists(page, 'Refund', 'Track');
    await page.getByLabel('never worked').click();
    await lists(page, 'Refund', 'Track', 'Dead end');
    await page.getByRole('searchbox').fill('CARRIER');
    await lists(page, 'Track');
  });

  it('a reload or Back keeps each choice, and no server sees a question in an address', async () => {
    const page = await open(host, scope, `procedures/${waiting.reasonletId}?search=refund`);
    const addresses: string[] = [];
    page.on('request', (request) => addresses.push(request.url(), request.headers().referer ?? ''));
    await page.getByLabel('Compare with').selectOption('Nothing');
    await button(page, 'Text').click();
    await page.locator('.listing').waitFor();

    await link(page, 'Recall').click();
    await page.getByLabel('Request').fill('where is it & why#');
    await page.keyboard.press('Enter');
    await link(page, 'Track a parcel').waitFor();
    await page.reload();
    await link(page, 'Track a parcel').waitFor();
    expect(await page.getByLabel('Request').inputValue()).toBe('where is it & why#');
    expect(await page.title()).toBe(`Recall · ${scope} · Mnemosyne`);
    expect(addresses.join()).not.toContain('where');

    await page.goBack();
    await page.goBack();
    await page.locator('.listing').waitFor();
    await lists(page, 'Refund');
    expect(await page.getByRole('searchbox').inputValue()).toBe('refund');
    expect(await page.getByLabel('Compare with').inputValue()).toBe('nothing');
    expect(await page.title()).toBe(`Refund an order 1.1 · ${scope} · Mnemosyne`);
  });

  describe('behind a sign-in', () => {
    const sessions = new Map();
    const site = useConsole(agent, 'Express', (app) => {
      app.getHttpAdapter().get('/sign-in/:role', (request, response) => {
        const session = crypto.randomUUID();
        sessions.set(`session=${session}`, {
          tenants: [scope],
          isSupervisor: request.params.role === 'supervisor',
        });
        response
          .cookie('session', session, { httpOnly: true })
          .redirect(`${site.url}?scope=${scope}`);
      });
      app.useGlobalGuards({
        canActivate(context) {
          const request = context.switchToHttp().getRequest();
          request.user = sessions.get(request.headers.cookie);
          if (!request.user) throw new UnauthorizedException();
          return true;
        },
      });
    });

    async function signIn(role, route) {
      // The one in the documentation, as it was before there were questions, renaming or adopting.
      site.authorize = (request, scope, action) => {
        const { user } = request as { user };
        return user.tenants.includes(scope) && (action === 'read' || user.isSupervisor);
      };
      return open({ url: new URL(`/sign-in/${role}`, site.url) }, scope, route);
    }

    it('a reader sees procedures, and no run, question or button that changes one', async () => {
      const page = await signIn('reader', `procedures/${refund.reasonletId}`);
      await page.getByRole('option', { name: 'find_order' }).waitFor();
      expect(await page.locator('body').ariaSnapshot()).not.toMatch(
        /Rename|Adopt|Retire…|Recall|Runs|Requests|Lessons|money|customer-7/,
      );

      await link(page, '1.1').click();
      await page.getByText('From 1.0 to 1.1').waitFor();
      expect(await page.locator('body').ariaSnapshot()).not.toMatch(/Approve|Reject/);

      await page.goto(page.url().replace(/#.*/, `#/run/${refund.executionId}`));
      expect(await alertOf(page)).toMatch(/^You do not have permission/);
      await page.goto(`${site.url}?scope=${scope.slice(0, 12)}`);
      await page.getByRole('heading', { name: 'You may not open this scope' }).waitFor();
    });

    it('a supervisor sees more, until the session ends', async () => {
      const page = await signIn('supervisor', `procedures/${refund.reasonletId}`);
      await page.getByText('can I get my money back').first().waitFor();
      await button(page, 'Rename…').click();
      sessions.clear();
      await button(page, 'Rename').click();
      await page.getByRole('dialog').getByText('You are signed out').waitFor();
    });
  });
});
