import type { Embedding } from '../model/embedding.js';
import type { Playbook, PlaybookChange } from '../model/playbook.js';
import type { ScopeRef } from './store.types.js';

export interface PlaybookQuery extends ScopeRef {
  /** Gives what the scope's parent passes on, and not the scope's own. */
  inherited?: boolean;
}

export interface ApplyOptions {
  /** Gives the changes, and makes none. */
  dryRun?: boolean;
  /** Also makes the changes that undo what a person did in the scope. */
  force?: boolean;
  /** The changes of a dry run. If there are others by now, the error has `detail.stale`. */
  expected?: PlaybookChange[];
}

export interface ApplyPlaybookInput extends ScopeRef, ApplyOptions {
  playbook: Playbook;
  /** By question, for the procedures that a dry run adds or changes. */
  embeddings?: Map<string, Embedding>;
}

export interface ApplyReport {
  changes: PlaybookChange[];
}
