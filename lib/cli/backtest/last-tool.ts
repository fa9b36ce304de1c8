import { keyOf } from '../../model/step.js';
import type { Step } from '../../model/step.js';

/** The baseline speaks when one step followed in at least this share of cases. */
const LEAST_SHARE = 0.7;

type Followers = Map<string | undefined, { step: Step | undefined; times: number }>;

/** The baseline: what most often followed the last step, whatever was asked. */
export class LastToolBaseline {
  /** `undefined` stands for the start of a run, and among the followers for its end. */
  private readonly after = new Map<string | undefined, Followers>();

  learn(path: Step[]): void {
    for (const [index, step] of [...path, undefined].entries()) {
      const followers = this.followersOf(path[index - 1]);
      const key = step && keyOf(step);
      followers.set(key, { step, times: (followers.get(key)?.times ?? 0) + 1 });
    }
  }

  advise(last: Step | undefined): Step | undefined {
    const followers = [...this.followersOf(last).values()];
    const all = followers.reduce((sum, { times }) => sum + times, 0);
    return followers.find(({ times }) => times / all >= LEAST_SHARE)?.step;
  }

  private followersOf(step: Step | undefined): Followers {
    const key = step && keyOf(step);
    if (!this.after.has(key)) this.after.set(key, new Map());
    return this.after.get(key)!;
  }
}
