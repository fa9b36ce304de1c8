import { Logger } from '@nestjs/common';
import { isMisconfigured, misconfigured, MnemosyneException } from '../model/result.js';
import { waitFor } from '../store/deadline.js';
import type { PortOptions, Ports, PortTimeouts } from './ports.js';

/** The client errors that may pass later: a time-out, a conflict, too early, and a rate limit. */
const TRANSIENT_STATUSES = [408, 409, 425, 429];

/** How far to follow `cause`, which may form a cycle. */
const MAX_CAUSE_DEPTH = 4;

/** Where the common HTTP clients and provider SDKs put a response's status. */
interface HttpError {
  status?: unknown;
  statusCode?: unknown;
  status_code?: unknown;
  response?: { status?: unknown };
  $metadata?: { httpStatusCode?: unknown };
  /** The AI SDK wraps the error that ended its own retries. */
  lastError?: unknown;
  cause?: unknown;
}

/** Calls the host's ports under their time-outs. */
export class PortCaller {
  private readonly logger = new Logger('Mnemosyne');

  constructor(private readonly timeouts: PortTimeouts) {}

  /** Any failure becomes `Unavailable`. The port's own message is dropped: it may quote its input. */
  async require<T>(
    port: keyof Ports,
    signal: AbortSignal | undefined,
    call: (options: PortOptions) => Promise<T>,
  ): Promise<T> {
    signal?.throwIfAborted();
    const controller = new AbortController();
    const deadline = { signal, timeoutMs: this.timeouts[`${port}Ms`] };
    const answer = call({ signal: controller.signal }).catch((error: unknown) => {
      const message = `the ${port} failed: ${describe(error)}`;
      if (isMisconfigured(error)) throw misconfigured(message);
      const detail = isRefusal(httpStatusOf(error)) ? { permanent: true as const } : undefined;
      throw new MnemosyneException('Unavailable', message, detail);
    });
    return waitFor(answer, deadline, `answer from the ${port}`, (reason) =>
      controller.abort(reason),
    );
  }

  /** For a port that the operation can do without: a failure is logged, and gives `undefined`. */
  async prefer<T>(
    port: keyof Ports,
    signal: AbortSignal | undefined,
    call: (options: PortOptions) => Promise<T>,
  ): Promise<T | undefined> {
    try {
      return await this.require(port, signal, call);
    } catch (error) {
      signal?.throwIfAborted();
      this.logger.warn(`Going on without the ${port}: ${(error as Error).message}`);
      return undefined;
    }
  }
}

function describe(error: unknown): string {
  // Our own checks of a port's answer name a field and no value.
  if (error instanceof MnemosyneException) return error.message;
  const { name } = Object(error) as { name?: unknown };
  const kind = typeof name === 'string' ? name : 'an error';
  const status = httpStatusOf(error);
  return status ? `it threw ${kind} with status ${status}` : `it threw ${kind}`;
}

function httpStatusOf(error: unknown, depth = 0): number | undefined {
  if (!error || depth > MAX_CAUSE_DEPTH) return undefined;
  const { status, statusCode, status_code, response, $metadata, lastError, cause } =
    error as HttpError;
  const found = [status, statusCode, status_code, response?.status, $metadata?.httpStatusCode].find(
    (value): value is number => Number.isInteger(value),
  );
  return found ?? httpStatusOf(lastError ?? cause, depth + 1);
}

function isRefusal(status = 0): boolean {
  return status >= 400 && status < 500 && !TRANSIENT_STATUSES.includes(status);
}
