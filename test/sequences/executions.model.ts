import { ReviewModel } from './review.model.js';
import { finished, refuse } from './scope.model.js';

/** Runs in progress. */
export class ExecutionsModel extends ReviewModel {
  private unretired(id) {
    const reasonlet = id && this.reasonlet(id);
    return reasonlet?.status === 'retired' ? refuse('InvalidState') : reasonlet;
  }

  private ifActive({ executionId }, change) {
    const run = this.execution(executionId);
    const changed = !finished(run) && change(run) !== false;
    return { changed, status: run.status };
  }

  private end(run, status, agent?, isFirst = false) {
    Object.assign(run, { status, agent, endedAt: this.now });
    if (status === 'cancelled') run.human = undefined;
    else if (run.reasonlet) this.count(run, isFirst);
  }

  start({ reasonletId, parentExecutionId, idempotencyKey: key, provenance, ...input }, answer) {
    const { subjectId } = provenance;
    this.refuseRetryOfErased(key, subjectId);
    const earlier = key && this.executions.find((run) => run.key === key);
    if (earlier) {
      if (!earlier.resumable || earlier.subjectId !== subjectId) refuse('InvalidState');
      return { executionId: earlier.id };
    }
    if (this.spentKeys.has(key)) refuse('InvalidState');
    this.executions.push({
      parent: parentExecutionId && this.execution(parentExecutionId),
      reasonlet: this.unretired(reasonletId),
      ...{ id: answer?.executionId, status: 'active', resumable: true, key, subjectId },
      ...{ question: input.question, position: input.position, log: [] },
    });
  }

  step({ executionId, ordinal, input, position }) {
    return this.ifActive({ executionId }, (run) => {
      if (ordinal !== run.log.length)
        return run.log[ordinal] === input ? false : refuse('InvalidState');
      run.log.push(input);
      run.position = position;
    });
  }

  complete({ executionId, outcome, graph, impersonal }, answer) {
    return this.ifActive({ executionId }, (run) => {
      const { question, subjectId } = run;
      const fields = { graph, question, impersonal, parentId: run.reasonlet?.id, subjectId };
      const found = graph && this.findOrCreate(fields, answer?.remembered?.reasonletId);
      run.reasonlet = found?.reasonlet ?? run.reasonlet;
      this.end(run, 'completed', outcome.success, found && found.kind !== 'execution_only');
    });
  }

  fail(ref) {
    return this.ifActive(ref, (run) => this.end(run, 'failed', false));
  }

  cancel(ref) {
    return this.ifActive(ref, (run) => this.end(run, 'cancelled'));
  }

  reopen({ executionId }) {
    const run = this.execution(executionId);
    if (!finished(run)) return { changed: false };
    if (run.status !== 'failed' || !run.log || run.childrenPruned) refuse('InvalidState');
    this.unretired(run.reasonlet?.id);
    this.uncount(run);
    Object.assign(run, { status: 'active', agent: undefined, human: undefined });
    if (run.reasonlet) run.reasonlet.lostARun = true;
    return { changed: true };
  }

  moveTo({ executionId, reasonletId }) {
    const run = this.execution(executionId);
    if (finished(run)) refuse('InvalidState');
    const target = this.unretired(reasonletId);
    if (target.lineage !== run.reasonlet?.lineage) refuse('InvalidState');
    const changed = run.reasonlet !== target;
    run.reasonlet = target;
    return { changed };
  }
}
