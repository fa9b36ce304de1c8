import type { PlaybookProcedure } from '../model/playbook.js';
import type { ScopeRef } from './store.types.js';

export interface DefinitionRef extends ScopeRef {
  key: string;
}

/** What a definition says. */
export type DefinitionText = Omit<PlaybookProcedure, 'key' | 'pulled'>;

export interface Revision extends DefinitionText {
  /** It was given as an `edit`. */
  edited: boolean;
  /** `define` was given it, but an edit stayed in force. */
  withheld: boolean;
  /** When it was replaced or withheld. */
  setAsideAt: Date;
}

export interface DefinitionHistory {
  /** For `edit.replaces`. It changes with the text, and with the version in force. */
  etag: string;
  /** Its graph is that of the version in force, if there is one. */
  current: DefinitionText & Pick<Revision, 'edited'>;
  /** The latest 20, newest first. */
  revisions: Revision[];
}

/** A tool that a scope's runs have called. */
export interface KnownTool {
  name: string;
  /** Those that its most used procedure passes. */
  arguments: string[];
}
