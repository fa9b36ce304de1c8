import { ExecutionsModel } from './executions.model.js';
import { finished } from './scope.model.js';

/** Retention and erasure. */
export class LifecycleModel extends ExecutionsModel {
  /** The Reasonlets that the store holds, for the few cases in which it may keep one or not. */
  stored = new Set();

  private deleteExecutions(condition) {
    const gone = this.executions.filter(condition);
    for (const run of gone) {
      if (run.parent) run.parent.childrenPruned = true;
      if (run.resumable && run.key) this.spentKeys.add(run.key);
    }
    return this.drop('executions', (run) => gone.includes(run)).length;
  }

  private deleteReasonlet(reasonlet) {
    this.drop('reasonlets', (each) => each === reasonlet);
    this.drop('cues', (cue) => cue.reasonlet === reasonlet);
    for (const run of this.executionsOf(reasonlet)) run.reasonlet = undefined;
  }

  /** Each cutoff is a time of the model. One that is left out makes nothing due. */
  prune({ leftoversEndedBefore, executionsEndedBefore, cuesCreatedBefore, reasonletsUnusedSince }) {
    const endedBefore = (cutoff) => (run) => finished(run) && run.endedAt < cutoff;
    const due = (cutoff) => (run) =>
      endedBefore(cutoff)(run) && (!run.parent || finished(run.parent));

    const cleared = this.executions
      .filter((run) => run.log || run.keepsQuestion)
      .filter(endedBefore(leftoversEndedBefore));
    const logs = cleared.filter((run) => run.log).map((run) => run.log);
    for (const run of cleared) Object.assign(run, { log: undefined, keepsQuestion: false });
    const executions = this.deleteExecutions(due(executionsEndedBefore));
    const cues = this.drop('cues', (cue) => !cue.key && cue.at < cuesCreatedBefore).length;

    // A run that was reopened may or may not still count as use.
    const unused = (each) =>
      each.lostARun ? !this.stored.has(each.id) : each.usedAt < reasonletsUnusedSince;
    let reasonlets = 0;
    for (const each of this.reasonlets.toReversed()) {
      const prunable = each.key ? ['pending_review', 'superseded'] : ['active'];
      if (!prunable.includes(each.status) || each.authored || !unused(each)) continue;
      if (this.reasonlets.some(({ parent }) => parent === each)) continue;
      if (!this.executionsOf(each).every(due(reasonletsUnusedSince))) continue;
      if (!each.key) this.handOverCues(each, this.versionInUse(this.otherVersionsOf(each)));
      this.deleteExecutions((run) => run.reasonlet === each);
      this.deleteReasonlet(each);
      reasonlets++;
    }
    const leftovers = {
      executions: cleared.length,
      positions: logs.length,
      inputs: logs.flat().length,
    };
    return { leftovers, executions, cues, reasonlets };
  }

  eraseSubject({ subjectId }) {
    const theirs = (row) => row.subjectId === subjectId;
    const runs = this.drop('executions', theirs);
    for (const run of runs) this.uncount(run);
    for (const run of runs) this.erasedKeys.add(run.key);
    this.erasedSubjects.add(subjectId);
    const touched = [...runs, ...this.drop('cues', theirs)].map(({ reasonlet }) => reasonlet);

    const gone = this.reasonlets.filter((each) => {
      if (!each.impersonal) return theirs(each);
      if (each.authored || each.status === 'retired') return false;
      const left = [...this.executionsOf(each), ...this.cuesOf(each), ...each.runs.filter(Boolean)];
      if (!left.every(theirs)) return false;
      const mayInheritCues = this.otherVersionsOf(each).some(
        (other) => !other.impersonal && theirs(other),
      );
      if (touched.includes(each) && left.length === 0 && !mayInheritCues) return true;
      // Pruned runs name nobody, so the store may not know that it was theirs alone.
      return each.touchedBy.has(subjectId) && !this.stored.has(each.id);
    });
    for (const each of gone) {
      this.passToSuccessor(
        each,
        this.otherVersionsOf(each).filter((other) => !gone.includes(other)),
      );
      // A tombstone stays, and is nobody's from now on.
      if (each.status === 'retired') each.impersonal = true;
      else this.deleteReasonlet(each);
    }
    return { reasonlets: gone.length, executions: runs.length };
  }

  eraseScope() {
    const report = { reasonlets: this.reasonlets.length, executions: this.executions.length };
    Object.assign(this, new LifecycleModel(), { now: this.now });
    return report;
  }
}
