import { finished, refuse, ScopeModel, succeeded } from './scope.model.js';

/** One-shot runs, and feedback on them. */
export class CapturesModel extends ScopeModel {
  private replay(input) {
    const { idempotencyKey: key } = input;
    this.refuseRetryOfErased(key, input.provenance.subjectId);
    const earlier = key && this.executions.find((run) => run.key === key);
    if (earlier && earlier.request !== JSON.stringify(input)) refuse('InvalidState');
    return earlier && { executionId: earlier.id };
  }

  private addRun(input, id, reasonlet, isFirst) {
    const { question, outcome, evaluation, provenance, idempotencyKey: key } = input;
    const run = {
      ...{ id, reasonlet, question, key, request: JSON.stringify(input), endedAt: this.now },
      ...{ status: 'completed', agent: outcome.success, evaluator: evaluation?.success },
      subjectId: provenance.subjectId,
    };
    this.executions.push(run);
    this.count(run, isFirst);
  }

  remember(input, answer, { requireReview = false } = {}) {
    const replayed = this.replay(input);
    if (replayed) return replayed;
    const { graph, parentId, impersonal, provenance, question } = input;
    const status = requireReview ? 'pending_review' : 'active';
    const fields = {
      graph,
      parentId,
      question,
      impersonal,
      status,
      subjectId: provenance.subjectId,
    };
    const { reasonlet, kind } = this.findOrCreate(fields, answer?.reasonletId);
    this.addRun(input, answer?.executionId, reasonlet, kind !== 'execution_only');
    return { kind, reasonletId: reasonlet.id, status: reasonlet.status };
  }

  recordExecution(input, answer) {
    const reasonlet = this.reasonlet(input.reasonletId);
    return this.replay(input) || this.addRun(input, answer?.executionId, reasonlet, false);
  }

  recordFeedback({ executionId, worked }) {
    const run = this.execution(executionId);
    const isEarly = !finished(run) && !run.reasonlet;
    if (run.agent === undefined && !isEarly) refuse('InvalidState');
    const was = succeeded(run);
    run.human = worked ?? run.human;
    const cue = this.cues.find((each) => each.run === run);
    if (cue && worked === false) run.keepsQuestion = true;
    if (!cue || succeeded(run) === was) return;
    if (!worked && this.cuesOf(cue.reasonlet).length > 1) this.drop('cues', (each) => each === cue);
    cue.provisional = !worked;
  }
}
