import type * as z from 'zod';
import { check } from '../model/fields.js';
import type { Result } from '../model/result.js';
import { withStartTime } from '../store/call-options.js';
import type { CaptureOptions } from '../store/call-options.js';
import { perform } from '../store/perform.js';
import type { Arguments, Parameters, Routine } from './connection/routine.js';
import type { Context } from './context.js';
import { withOwnIds } from './playbook/copies.js';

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

/** Gives the function that makes a method of `Service` from an operation. */
export function methodsOf<Service>(service: string, context: () => Context) {
  return <Name extends keyof Service & string>(
    name: Name,
    run: Operation<unknown, ValueOf<Service[Name]>>,
  ) =>
    ((input: unknown, options?: CaptureOptions) => {
      const timed = withStartTime(options);
      return perform(`${service}.${name}`, timed, async () =>
        run(context(), await withOwnIds(context(), input, timed), timed),
      );
    }) as Service[Name];
}
