import { metrics, SpanStatusCode, trace } from '@opentelemetry/api';
import type { Histogram, MeterProvider } from '@opentelemetry/api';
import { attempt } from '../model/result.js';
import type { Result } from '../model/result.js';
import type { CallOptions } from './call-options.js';

const INSTRUMENTATION = 'nestjs-mnemosyne';
const SECONDS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60];

// Unlike a tracer, a meter stays a no-op if the SDK starts after it was made.
const histograms = new WeakMap<MeterProvider, Histogram>();

function durations(): Histogram {
  const provider = metrics.getMeterProvider();
  let histogram = histograms.get(provider);
  if (!histogram) {
    histogram = provider.getMeter(INSTRUMENTATION).createHistogram('mnemosyne.operation.duration', {
      unit: 's',
      description: 'Duration of Mnemosyne operations.',
      advice: { explicitBucketBoundaries: SECONDS },
    });
    histograms.set(provider, histogram);
  }
  return histogram;
}

/**
 * Runs one public operation: in a span, timed, and with expected failures turned into a result.
 * Only the operation's name and the error's code are recorded, so telemetry holds no user data.
 */
export function perform<T>(
  operation: string,
  options: CallOptions | undefined,
  work: () => Promise<T>,
): Promise<Result<T>> {
  const tracer = trace.getTracer(INSTRUMENTATION);
  return tracer.startActiveSpan(`mnemosyne.${operation}`, async (span) => {
    const began = performance.now();
    const attributes: Record<string, string> = { 'mnemosyne.operation': operation };
    try {
      options?.signal?.throwIfAborted();
      const result = await attempt(work);
      if (!result.ok) attributes['error.type'] = result.error.code;
      return result;
    } catch (error) {
      attributes['error.type'] = options?.signal?.aborted ? 'Cancelled' : 'Unexpected';
      throw error;
    } finally {
      if (attributes['error.type']) span.setStatus({ code: SpanStatusCode.ERROR });
      span.setAttributes(attributes).end();
      durations().record((performance.now() - began) / 1000, attributes);
    }
  });
}
