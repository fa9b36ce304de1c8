import { CapturesModel } from './captures.model.js';
import { finished, refuse } from './scope.model.js';

/** What people decide: definitions, approval and retirement. */
export class ReviewModel extends CapturesModel {
  protected handOverCues(from, to) {
    const moving = this.cuesOf(from).filter((cue) => !cue.provisional);
    if (!to || moving.length === 0) return;
    for (const cue of moving) cue.reasonlet = to;
    this.dropProvisionalCues(to);
  }

  protected versionInUse(versions) {
    return versions.findLast(
      (each) => each.status === 'active' && (each.key || this.hasWorked(each)),
    );
  }

  private collectCues(reasonlet) {
    for (const other of this.otherVersionsOf(reasonlet)) {
      if (['superseded', 'retired'].includes(other.status)) this.handOverCues(other, reasonlet);
    }
  }

  private putInForce(reasonlet, key) {
    for (const other of this.otherVersionsOf(reasonlet)) {
      other.key = key;
      if (other.status === 'active') other.status = 'superseded';
    }
    this.collectCues(reasonlet);
    Object.assign(reasonlet, { key, status: 'active' });
  }

  /** For a version that is retired or erased. `versions` are the others of its lineage that stay. */
  protected passToSuccessor(leaving, versions) {
    if (!['active', 'superseded'].includes(leaving.status)) return;
    const defined = this.definitions.get(leaving.key)?.reasonlet;
    if (leaving.status === 'active' && defined?.status === 'superseded') {
      return this.putInForce(defined, leaving.key);
    }
    const waiting = ['superseded', 'active', 'pending_review']
      .map((status) => versions.findLast((each) => each.status === status))
      .find(Boolean);
    this.handOverCues(leaving, this.versionInUse(versions) ?? waiting);
  }

  define({ key, graph, cues: [{ question }] }, answer) {
    const earlier = this.definitions.get(key);
    const alike = this.withGraph(graph);
    const known =
      alike.find((each) => each.key === key) ??
      alike.find((each) => !each.key && (!earlier || each.status === 'retired'));
    const isRepeat = known && known === earlier?.reasonlet && question === earlier.question;
    if (isRepeat || known?.status === 'retired') {
      return { kind: 'unchanged', reasonletId: known.id, status: known.status };
    }

    const chosen =
      known &&
      known === earlier?.reasonlet &&
      this.reasonlets.find((each) => each.key === key && each.status === 'active');
    const reasonlet = known ?? this.create(answer?.reasonletId, graph, earlier?.reasonlet);
    Object.assign(reasonlet, { authored: true, impersonal: true });
    this.definitions.set(key, { reasonlet, question });
    this.putInForce(reasonlet, key);
    this.dropProvisionalCues(reasonlet);
    this.drop('cues', (cue) => cue.key === key);
    this.cues.push({ reasonlet, question, key, at: this.now });
    if (chosen) this.approve({ reasonletId: chosen.id });
    const kind = known ? 'updated' : earlier ? 'new_version' : 'new_reasonlet';
    return { kind, reasonletId: reasonlet.id, status: reasonlet.status };
  }

  approve({ reasonletId }) {
    const reasonlet = this.reasonlet(reasonletId);
    if (reasonlet.status === 'retired') refuse('InvalidState');
    if (reasonlet.key && reasonlet.status !== 'active') this.putInForce(reasonlet, reasonlet.key);
    if (reasonlet.status !== 'active') this.collectCues(reasonlet);
    reasonlet.status = 'active';
  }

  reject(ref) {
    const { status } = this.reasonlet(ref.reasonletId);
    if (status === 'active' || status === 'superseded') refuse('InvalidState');
    this.retire(ref);
  }

  retire({ reasonletId }) {
    const reasonlet = this.reasonlet(reasonletId);
    if (!this.executionsOf(reasonlet).every(finished)) refuse('InvalidState');
    if (reasonlet.status === 'retired') return;
    const others = this.otherVersionsOf(reasonlet);
    const waits = ({ status }) => status === 'pending_review';
    const keepsCues = !waits(reasonlet) && (reasonlet.key || others.some(waits));
    this.passToSuccessor(
      reasonlet,
      others.filter((each) => !waits(each)),
    );
    reasonlet.status = 'retired';
    this.drop('cues', (cue) => cue.reasonlet === reasonlet && (cue.provisional || !keepsCues));
  }
}
