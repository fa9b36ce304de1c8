import type * as z from 'zod';
import { check } from '../model/fields.js';
import type { ReasonletWithMetrics } from '../model/reasonlet.js';
import { attempt, unwrap } from '../model/result.js';
import type { Result } from '../model/result.js';
import { withStartTime } from '../store/call-options.js';
import type { CaptureOptions } from '../store/call-options.js';
import { perform } from '../store/perform.js';
import type { Arguments, Parameters, Routine } from './connection/routine.js';
import type { Context } from './context.js';
import { withHeldId, withOwnIds } from './playbook/copies.js';

/** The work behind a method of a service. It throws its failures. */
export type Operation<Input, Value> = (
  context: Context,
  input: Input,
  options: CaptureOptions,
) => Promise<Value>;

/** Puts the check of a caller's input in front of `work`. */
export function operation<Input, Value>(
  schema: z.ZodType<Input>,
  work: Operation<NoInfer<Input>, Value>,
): Operation<unknown, Value> {
  return (context, input, options) => work(context, check(schema, input), options);
}

/** For an operation that gives its input, and any `fixed` arguments, to one routine. */
export function calling<P extends Parameters, R>(
  routine: Routine<P, R>,
  fixed?: Arguments<P>,
): Operation<Arguments<P>, R> {
  return ({ database }, args, options) => database.call(routine, { ...args, ...fixed }, options);
}

type ValueOf<Method> = Method extends (...args: never[]) => Promise<Result<infer V>> ? V : never;

/**
 * Gives the function that makes a method of `Service` from an operation. One that only reads a
 * procedure has `ifUncopied`: its answer for an inherited one of which the scope has no row.
 */
export function methodsOf<Service>(service: string, context: () => Context) {
  return <Name extends keyof Service & string>(
    name: Name,
    run: Operation<unknown, ValueOf<Service[Name]>>,
    ifUncopied?: (procedure: ReasonletWithMetrics) => ValueOf<Service[Name]>,
  ) =>
    ((input: unknown, options?: CaptureOptions) => {
      const timed = withStartTime(options);
      return perform(`${service}.${name}`, timed, async () => {
        if (!ifUncopied) return run(context(), await withOwnIds(context(), input, timed), timed);
        const held = await withHeldId(context(), input, timed);
        const read = await attempt(() => run(context(), held.input, timed));
        const isMissing = !read.ok && read.error.code === 'NotFound';
        return held.uncopied && isMissing ? ifUncopied(held.uncopied) : unwrap(read);
      });
    }) as Service[Name];
}
