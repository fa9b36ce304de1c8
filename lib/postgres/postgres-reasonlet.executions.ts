import { ReasonletExecutions } from '../store/reasonlet.executions.js';
import type { Context } from './context.js';
import { cancel, complete, fail } from './executions/finish.js';
import { inputs } from './executions/inputs.js';
import { children, countOn, list } from './executions/list.js';
import { moveTo } from './executions/move.js';
import { findByKey, getExecution, position } from './executions/read.js';
import { reopen } from './executions/reopen.js';
import { start } from './executions/start.js';
import { step } from './executions/step.js';
import { methodsOf } from './operation.js';

const noRuns = () => ({ active: 0, completed: 0, failed: 0, cancelled: 0 });

export class PostgresReasonletExecutions extends ReasonletExecutions {
  private readonly method = methodsOf<ReasonletExecutions>('executions', () => this.context);

  constructor(private readonly context: Context) {
    super();
  }

  start = this.method('start', start);
  step = this.method('step', step);
  complete = this.method('complete', complete);
  fail = this.method('fail', fail);
  cancel = this.method('cancel', cancel);
  reopen = this.method('reopen', reopen);
  moveTo = this.method('moveTo', moveTo);
  get = this.method('get', getExecution);
  find = this.method('find', findByKey);
  position = this.method('position', position);
  inputs = this.method('inputs', inputs);
  children = this.method('children', children);
  countOn = this.method('countOn', countOn, noRuns);
  list = this.method('list', list);
}
