import { finished, refuse, ScopeModel, succeeded } from './scope.model.js';

/** One-shot runs, definitions and review. */
export class CapturesModel extends ScopeModel {
  private replay(input) {
    const { idempotencyKey: key } = input;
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
    const { graph, parentId, impersonal, provenance } = input;
    const status = requireReview ? 'pending_review' : 'active';
    const fields = { graph, parentId, impersonal, status, subjectId: provenance.subjectId };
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
    if (run.agent === undefined) refuse('InvalidState');
    const was = succeeded(run);
    run.human = worked ?? run.human;
    const cue = this.cues.find((each) => each.run === run);
    if (!cue || succeeded(run) === was) return;
    if (!worked && this.cuesOf(cue.reasonlet).length > 1) this.drop('cues', (each) => each === cue);
    cue.provisional = !worked;
  }

  define({ key, graph, cues: [{ question }] }, answer) {
    const earlier = this.definitions.get(key);
    const { reasonlet, kind } = this.findOrCreate(
      { graph, parentId: earlier?.id },
      answer?.reasonletId,
    );
    if (reasonlet === earlier || reasonlet.status === 'retired') return { kind: 'unchanged' };

    Object.assign(reasonlet, { status: 'active', impersonal: true });
    this.definitions.set(key, reasonlet);
    this.drop('cues', (cue) => cue.key === key || (cue.reasonlet === reasonlet && cue.provisional));
    this.cues.push({ reasonlet, question, key, at: this.now });
    return { kind: kind === 'execution_only' ? 'updated' : kind };
  }

  approve({ reasonletId }) {
    const reasonlet = this.reasonlet(reasonletId);
    reasonlet.status = reasonlet.status === 'retired' ? refuse('InvalidState') : 'active';
  }

  reject(ref) {
    if (this.reasonlet(ref.reasonletId).status === 'active') refuse('InvalidState');
    this.retire(ref);
  }

  retire({ reasonletId }) {
    const reasonlet = this.reasonlet(reasonletId);
    if (!this.executionsOf(reasonlet).every(finished)) refuse('InvalidState');
    const wasActive = reasonlet.status === 'active';
    reasonlet.status = 'retired';

    const heir = this.reasonlets.findLast(
      ({ lineage, status }) => lineage === reasonlet.lineage && status === 'active',
    );
    const inherited =
      wasActive && heir ? this.cuesOf(reasonlet).filter((cue) => !cue.provisional) : [];
    for (const cue of inherited) Object.assign(cue, { reasonlet: heir, key: undefined });
    if (inherited.length > 0) this.drop('cues', (cue) => cue.reasonlet === heir && cue.provisional);
    this.drop('cues', (cue) => cue.reasonlet === reasonlet);
  }
}
