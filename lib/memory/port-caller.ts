import { Logger } from '@nestjs/common';
import { MnemosyneException } from '../model/result.js';
import { waitFor } from '../store/deadline.js';
import type { PortOptions, Ports, PortTimeouts } from './ports.js';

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
      throw new MnemosyneException('Unavailable', `the ${port} failed: ${describe(error)}`);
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
  const { name, status, statusCode } = Object(error) as Record<string, unknown>;
  const httpStatus = [status, statusCode].find(Number.isInteger) as number | undefined;
  const kind = typeof name === 'string' ? name : 'an error';
  return httpStatus ? `it threw ${kind} with status ${httpStatus}` : `it threw ${kind}`;
}
