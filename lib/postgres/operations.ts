import type * as z from 'zod';
import { check } from '../model/fields.js';
import type { Result } from '../model/result.js';
import { withStartTime } from '../store/call-options.js';
import type { CaptureOptions } from '../store/call-options.js';
import { perform } from '../store/perform.js';
import type { Context } from './context.js';

/** What every service method does: check the input, then run the operation. */
export class Operations {
  constructor(
    private readonly service: string,
    private readonly context: Context,
  ) {}

  run<Input, Value>(
    name: string,
    schema: z.ZodType<Input>,
    operation: (context: Context, input: Input, options: CaptureOptions) => Promise<Value>,
    input: unknown,
    options: CaptureOptions | undefined,
  ): Promise<Result<Value>> {
    const timed = withStartTime(options);
    return perform(`${this.service}.${name}`, timed, () =>
      operation(this.context, check(schema, input), timed),
    );
  }
}
