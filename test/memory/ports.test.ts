import { describe, expect, it, jest } from '@jest/globals';
import { Logger } from '@nestjs/common';
import { unwrap } from 'nestjs-mnemosyne';
import { graphOf, wordEmbedder } from '../support/fixtures.js';
import { failure } from '../support/results.js';
import { hangingPort, idsOf, QUESTION, throwingPort, useInstances } from './instances.js';

const open = useInstances();

/** Options under which `port` throws, hangs past its time-out, or answers nonsense. */
const faultsOf = (port) => [
  ['throws', { [port]: throwingPort }],
  ['hangs', { [port]: hangingPort().port, timeouts: { [`${port}Ms`]: 20 } }],
  ['answers nonsense', { [port]: () => 42 }],
];

async function exported({ store, scope }) {
  return (await unwrap(await store.exportScope({ scope })).toArray()).join('');
}

function spiedPorts() {
  const embedder = { ...wordEmbedder(), embed: jest.fn(wordEmbedder().embed) };
  const [evaluator, intentExtractor] = [jest.fn(), jest.fn()];
  const seen = () => [embedder.embed, evaluator, intentExtractor].flatMap(({ mock }) => mock.calls);
  return { ports: { embedder, evaluator, intentExtractor }, seen };
}

describe('the guard', () => {
  it('blocks a capture before any other port sees it', async () => {
    const { ports, seen } = spiedPorts();
    const desk = await open({
      ...ports,
      guard: () => ({ allow: false, reason: 'has a card number' }),
    });
    expect(await desk.remember()).toEqual(failure('Blocked', 'has a card number'));
    expect(seen()).toEqual([]);
    expect(await desk.stored()).toEqual([]);
  });

  it('redacts what the other ports and the database get', async () => {
    const { ports, seen } = spiedPorts();
    const guard = () => ({ allow: true, question: 'refund card NUMBER', answer: 'sent to NUMBER' });
    const desk = await open({ ...ports, guard });
    unwrap(await desk.remember({ question: 'refund card secret', answer: 'sent to secret' }));

    const everything = JSON.stringify(seen()) + (await exported(desk));
    expect(everything).toContain('sent to NUMBER');
    expect(everything).not.toContain('secret');
  });

  it('screens the runs of known procedures too', async () => {
    const desk = await open({ guard: ({ reasonletId }) => ({ allow: !reasonletId }) });
    const { reasonletId } = unwrap(await desk.remember());
    expect(await desk.recordExecution({ reasonletId })).toEqual(failure('Blocked'));
    expect((await desk.stored())[0].metrics.runs).toBe(1);
  });

  it.each(faultsOf('guard'))('lets nothing through when it %s', async (_, options) => {
    const { ports, seen } = spiedPorts();
    const desk = await open({ ...ports, ...options });
    const result = await desk.remember();
    expect(result).toEqual(failure('Unavailable', 'guard'));
    expect(JSON.stringify(result)).not.toContain(QUESTION);
    expect(seen()).toEqual([]);
    expect(await desk.stored()).toEqual([]);
  });
});

describe('the evaluator', () => {
  const agentsVerdict = { success: true, by: 'agent' };

  it('overrules the agent, on an answer that is not stored', async () => {
    const desk = await open({ evaluator: ({ answer }) => ({ success: answer !== 'no idea' }) });
    const { verdict } = unwrap(await desk.remember({ answer: 'no idea' }));

    expect(verdict).toEqual({ success: false, by: 'evaluator' });
    expect((await desk.stored())[0].metrics).toMatchObject({ successes: 0, judgedRuns: 1 });
    expect(await exported(desk)).not.toContain('no idea');
  });

  it('keeps its first verdict when a key is repeated', async () => {
    const evaluator = jest
      .fn()
      .mockReturnValueOnce({ success: false })
      .mockReturnValue({ success: true });
    const desk = await open({ evaluator });
    const first = unwrap(await desk.remember({ idempotencyKey: 'ticket' }));
    expect(unwrap(await desk.remember({ idempotencyKey: 'ticket' }))).toEqual(first);
  });

  it.each([...faultsOf('evaluator'), ['abstains', { evaluator: () => undefined }]])(
    "leaves the agent's verdict when it %s",
    async (_, options) => {
      const desk = await open(options);
      expect(unwrap(await desk.remember()).verdict).toEqual(agentsVerdict);
      expect((await desk.stored())[0].metrics).toMatchObject({ successes: 1, judgedRuns: 0 });
    },
  );

  it('has its failure logged without the capture', async () => {
    const warn = jest.spyOn(Logger.prototype, 'warn');
    unwrap(await (await open({ evaluator: throwingPort })).remember());
    expect(warn.mock.calls).toEqual([
      ['Going on without the evaluator: the evaluator failed: it threw Error with status 503'],
    ]);
    warn.mockRestore();
  });

  it('can be required or skipped for one call', async () => {
    const [down, abstaining] = [
      await open({ evaluator: throwingPort }),
      await open({ evaluator() {} }),
    ];
    expect(await down.remember({}, { evaluator: 'require' })).toEqual(failure('Unavailable'));
    expect(await abstaining.remember({}, { evaluator: 'require' })).toEqual(
      failure('InvalidState'),
    );
    expect([...(await down.stored()), ...(await abstaining.stored())]).toEqual([]);

    const strict = await open({ evaluator: () => ({ success: false }) });
    expect(unwrap(await strict.remember({}, { evaluator: 'skip' })).verdict).toEqual(agentsVerdict);
  });
});

describe('the intent extractor', () => {
  async function twoIntents() {
    const desk = await open({ intentExtractor: ({ question }) => question.split(' ').at(-1) });
    const remember = async (intent) =>
      unwrap(await desk.remember({ question: `${QUESTION} ${intent}`, graph: graphOf(intent) }))
        .reasonletId;
    return { ...desk, billing: await remember('billing'), shipping: await remember('shipping') };
  }

  it("keeps recall to the question's intent, unless the caller gives one", async () => {
    const { recall, billing, shipping } = await twoIntents();
    const question = `${QUESTION} billing`;
    expect(idsOf(await recall({ question }))).toEqual([billing]);
    expect(idsOf(await recall({ question, intent: 'shipping' }))).toEqual([shipping]);
  });

  it.each(faultsOf('intentExtractor'))(
    'widens recall and stops remember when it %s',
    async (_, options) => {
      const { scope, billing, shipping } = await twoIntents();
      const desk = await open(options, scope);
      expect(idsOf(await desk.recall({ question: `${QUESTION} billing` }))).toEqual([
        billing,
        shipping,
      ]);
      expect(await desk.remember()).toEqual(failure('Unavailable', 'intentExtractor'));
      expect(await desk.stored()).toHaveLength(2);
    },
  );
});

describe('the selector', () => {
  it('replaces the order, within `top` and one version a lineage', async () => {
    const desk = await open({ selector: ({ candidates }) => candidates.toReversed() });
    const parent = unwrap(await desk.remember()).reasonletId;
    unwrap(await desk.remember({ graph: graphOf('adapted'), parentId: parent }));
    const further = unwrap(
      await desk.remember({ question: `${QUESTION} now`, graph: graphOf('other') }),
    ).reasonletId;

    expect(idsOf(await desk.recall())).toEqual([further, parent]);
    expect(idsOf(await desk.recall({ top: 1 }))).toEqual([further]);
  });

  const invents = ({ candidates: [match] }) => [{ ...match, reasonlet: { id: 'invented' } }];

  it.each([...faultsOf('selector'), ['invents a match', { selector: invents }]])(
    'makes recall Unavailable when it %s',
    async (_, options) => {
      const desk = await open(options);
      unwrap(await desk.remember());
      expect(await desk.recall()).toEqual(failure('Unavailable', 'selector'));
    },
  );
});

describe.each([
  ['embedder', 'remember', (embed) => ({ ...wordEmbedder(), embed })],
  ['guard', 'remember'],
  ['evaluator', 'remember'],
  ['intentExtractor', 'recall'],
  ['selector', 'recall'],
])('a %s that is still at work', (name, method, asOption = (port) => port) => {
  async function openHanging(timeouts) {
    const { scope, remember } = await open();
    unwrap(await remember());
    const hanging = hangingPort();
    const ranking = { unrelatedSimilarity: 0 };
    return {
      ...hanging,
      ...(await open({ [name]: asOption(hanging.port), timeouts, ranking }, scope)),
    };
  }

  it('is told to stop at its time-out', async () => {
    const desk = await openHanging({ [`${name}Ms`]: 20 });
    await desk[method]();
    expect(desk.signals.map(({ aborted }) => aborted)).toEqual([true]);
  });

  it('is told to stop when the caller cancels, and the call throws', async () => {
    const desk = await openHanging({});
    const controller = new AbortController();
    const call = desk[method]({}, { signal: controller.signal });
    await desk.called;
    controller.abort(new Error('changed my mind'));

    await expect(call).rejects.toThrow('changed my mind');
    expect(desk.signals.map(({ aborted }) => aborted)).toEqual([true]);
    expect((await desk.stored())[0].metrics.runs).toBe(1);
  });
});
