import type { Step } from '../../model/step.js';
import type { ModelResponse } from './responses.js';

/** The baseline speaks when one step followed in at least this share of cases. */
const LEAST_SHARE = 0.7;

interface Followers {
  responses: number;
  steps: Map<string, { step: Step; times: number }>;
}

/**
 * The baseline: what models most often called after the last step, whatever was asked. It tells a
 * call after that step's result from one after the user's next message.
 */
export class LastToolBaseline {
  private readonly followers = new Map<string, Followers>();

  learn(responses: ModelResponse[]): void {
    for (const response of responses.filter(({ isAside }) => !isAside)) {
      const followers = this.followersAt(response);
      followers.responses++;
      for (const [key, step] of response.newSteps) {
        followers.steps.set(key, { step, times: (followers.steps.get(key)?.times ?? 0) + 1 });
      }
    }
  }

  advise(response: ModelResponse): Step | undefined {
    const { responses, steps } = this.followersAt(response);
    return [...steps.values()].find(({ times }) => times / responses >= LEAST_SHARE)?.step;
  }

  private followersAt({ after, opensTurn }: ModelResponse): Followers {
    const point = JSON.stringify([after, opensTurn]);
    if (!this.followers.has(point)) this.followers.set(point, { responses: 0, steps: new Map() });
    return this.followers.get(point)!;
  }
}
