import { inspect } from 'node:util';
import { afterEach, describe, expect, it } from '@jest/globals';
import { context, metrics, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics';
import type { HistogramMetricData } from '@opentelemetry/sdk-metrics';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { unwrap } from 'nestjs-mnemosyne';
import { boot, useApp } from '../support/app.js';
import { capture, graphOf, newScope, wordEmbedder } from '../support/fixtures.js';

class OnDemandReader extends MetricReader {
  protected async onForceFlush() {}
  protected async onShutdown() {}
}

function startSdk() {
  const exporter = new InMemorySpanExporter();
  const reader = new OnDemandReader();
  const spanProcessors = [new SimpleSpanProcessor(exporter)];
  context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors }));
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  return {
    spans: () => exporter.getFinishedSpans(),
    async durations() {
      const { scopeMetrics } = (await reader.collect()).resourceMetrics;
      return scopeMetrics[0]?.metrics[0] as HistogramMetricData;
    },
  };
}

const NOT_OPERATIONS = [
  'constructor',
  'method',
  'run',
  'runInSteps',
  'managerFor',
  'applyPrunePolicy',
];
/** Memory hands these straight to the store, whose span then stands for both. */
const HANDED_ON = [
  'addCheck',
  'addLesson',
  'recordFeedback',
  'approve',
  'reject',
  'retire',
  'eraseScope',
  'eraseSubject',
];

/** Read from the service and its classes, so that a new method without a span fails the test. */
function methodsOf(service) {
  if (Object.getPrototypeOf(service) === null) return [];
  const own = Object.getOwnPropertyNames(service).filter(
    (name) => typeof service[name] === 'function',
  );
  const names: string[] = [...own, ...methodsOf(Object.getPrototypeOf(service))];
  return [...new Set(names)].filter((name) => !NOT_OPERATIONS.includes(name));
}

describe('OpenTelemetry', () => {
  const app = useApp({ embedder: wordEmbedder() });
  const recall = () => app.memory.recall({ scope: newScope(), question: 'where is my parcel' });
  afterEach(() => [context, trace, metrics].forEach((api) => api.disable()));

  it.each(['store', 'memory', 'executions', 'migrator'])(
    'gets a span and a duration from every method of the %s',
    async (service) => {
      const sdk = startSdk();
      const methods = methodsOf(app[service]);
      expect(methods.length).toBeGreaterThan(5);

      for (const method of methods) {
        const before = sdk.spans().length;
        await app[service][method]([]).catch(() => undefined);

        const owner = service === 'memory' && HANDED_ON.includes(method) ? 'store' : service;
        const operation = `${owner}.${method}`;
        expect(sdk.spans().slice(before).at(-1)?.name).toBe(`mnemosyne.${operation}`);
        const { dataPoints } = await sdk.durations();
        expect(dataPoints.map(({ attributes }) => attributes['mnemosyne.operation'])).toContain(
          operation,
        );
      }
    },
  );

  it("nests the store's and the embedder's spans under memory's, and that under the caller's", async () => {
    const sdk = startSdk();
    const tracer = trace.getTracer('host');
    const { model, embed } = wordEmbedder();
    const embedder = { model, embed: (texts) => (tracer.startSpan('embed').end(), embed(texts)) };
    const { memory } = await boot(app.dataSource, { embedder });

    await tracer.startActiveSpan('request', async (span) => {
      unwrap(await memory.recall({ scope: newScope(), question: 'where is my parcel' }));
      span.end();
    });

    const nameOf = (id) => sdk.spans().find((span) => span.spanContext().spanId === id)?.name;
    const parents = sdk.spans().map((span) => [span.name, nameOf(span.parentSpanContext?.spanId)]);
    expect(Object.fromEntries(parents)).toEqual({
      'mnemosyne.memory.recall': 'request',
      'mnemosyne.store.findCandidates': 'mnemosyne.memory.recall',
      embed: 'mnemosyne.memory.recall',
    });
  });

  it('marks each failure with its code, on the span and on the duration', async () => {
    const sdk = startSdk();
    const scope = newScope();
    const { executionId } = unwrap(await app.store.remember(capture(scope)));
    await app.store.get({ scope, reasonletId: executionId });
    await app.store.get({ scope, reasonletId: 'no id' });
    await expect(app.store.list({ scope }, { signal: AbortSignal.abort() })).rejects.toThrow();
    await expect(app.store.prune({})).rejects.toThrow();

    expect(
      sdk.spans().map(({ status, attributes }) => [status.code, attributes['error.type']]),
    ).toEqual([
      [SpanStatusCode.UNSET, undefined],
      [SpanStatusCode.ERROR, 'NotFound'],
      [SpanStatusCode.ERROR, 'Validation'],
      [SpanStatusCode.ERROR, 'Cancelled'],
      [SpanStatusCode.ERROR, 'Unexpected'],
    ]);
    const { descriptor, dataPoints } = await sdk.durations();
    expect(descriptor).toMatchObject({ name: 'mnemosyne.operation.duration', unit: 's' });
    expect(dataPoints.map(({ attributes, value }) => [attributes, value.count])).toEqual(
      sdk.spans().map(({ attributes }) => [attributes, 1]),
    );
  });

  it('reaches an SDK that starts after the first calls', async () => {
    unwrap(await recall());
    const sdk = startSdk();

    unwrap(await recall());

    expect(sdk.spans().map(({ name }) => name)).toContain('mnemosyne.memory.recall');
    expect((await sdk.durations()).dataPoints.map(({ value }) => value.count)).toEqual([1, 1]);
  });

  it('is given no user data, even by ports whose errors quote it', async () => {
    const sdk = startSdk();
    const secret = 'confidential';
    const [scope, subjectId, question] = [secret, secret, secret];
    const provenance = { source: secret, subjectId };
    const run = { scope, question, provenance, graph: graphOf(secret), outcome: { success: true } };
    const quoting = () => Promise.reject(new Error(secret));

    const { executionId } = unwrap(await app.memory.remember({ ...run, answer: secret }));
    unwrap(await app.memory.recall({ scope, question }));
    unwrap(await app.memory.recordFeedback({ scope, executionId, comment: secret }));
    const started = unwrap(
      await app.executions.start({ scope, question, provenance, position: secret }),
    );
    const ref = { scope, executionId: started.executionId };
    unwrap(await app.executions.step({ ...ref, ordinal: 0, input: secret, position: secret }));
    unwrap(await app.executions.fail({ ...ref, failure: secret }));
    await unwrap(await app.store.exportSubject({ scope, subjectId })).toArray();
    for (const ports of [
      { embedder: { model: 'words', embed: quoting } },
      { guard: () => ({ allow: false, reason: secret }) },
      { payloadCodec: { encode: quoting, decode: quoting } },
    ]) {
      const { memory } = await boot(app.dataSource, { embedder: wordEmbedder(), ...ports });
      expect((await memory.remember(run)).ok).toBe(false);
    }
    const aborted = { signal: AbortSignal.abort(new Error(secret)) };
    await expect(app.memory.remember(run, aborted)).rejects.toThrow(secret);
    unwrap(await app.store.eraseSubject({ scope, subjectId }));

    const spans = sdk.spans().map(({ name, attributes, events, links, status }) => ({
      name,
      attributes,
      events,
      links,
      status,
    }));
    const { dataPoints } = await sdk.durations();
    expect(inspect([spans, dataPoints], { depth: null, maxArrayLength: null })).not.toContain(
      secret,
    );
    const keys = [...spans, ...dataPoints].flatMap(({ attributes }) => Object.keys(attributes));
    expect(new Set(keys)).toEqual(new Set(['mnemosyne.operation', 'error.type']));
  });
});
