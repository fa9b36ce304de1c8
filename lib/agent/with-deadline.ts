import { waitFor } from '../store/deadline.js';
import type { Deadline } from '../store/deadline.js';

/** Gives the work a signal that aborts at the deadline, and stops waiting for it then. */
export function withDeadline<T>(
  deadline: Deadline,
  awaited: string,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  deadline.signal?.throwIfAborted();
  const controller = new AbortController();
  return waitFor(work(controller.signal), deadline, awaited, (reason) => controller.abort(reason));
}
