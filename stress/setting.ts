export const PROCESSES = 4;
export const CLIENTS_PER_PROCESS = 8;
export const WORKER_NAME = 'stress worker';
/** Names that clients share, such as those of people and tasks, last for one era. */
export const OPERATIONS_PER_ERA = 800;

/** The only scope that is erased whole. */
export const VOLATILE_SCOPE = 'acme%';
/** It inherits nothing, and is pruned seldom enough to learn rules from its own runs. */
export const LEARNING_SCOPE = 'Acme';
export const SCOPES = ['acme', LEARNING_SCOPE, VOLATILE_SCOPE];
/** It passes its playbook to the `CHILDREN`. */
export const PARENT = 'company';
export const CHILDREN = ['acme', VOLATILE_SCOPE];
export const parentOf = (scope: string) => (CHILDREN.includes(scope) ? PARENT : undefined);
export const ERASED_SUBJECTS = ['ada', 'bo'];
export const SUBJECTS = [...ERASED_SUBJECTS, 'cy', 'di', undefined];
/** How the ids begin of agents' users who may be erased. */
export const LEAVER = 'leaver';
/** A word that only one turn of one conversation has, or only one person. */
export const MARKER = 'zq[a-p]{12}';
export const LEASE_MS = 1_000;

/** No prune takes anything younger. */
export const RETENTION_MS = 3_000;

export const LOOK_UPS = ['get_account', 'get_order'];
/** It is in force in every scope throughout: the `CHILDREN` inherit it, and the other has its own. */
export const WRITTEN_CHECK = { tool: 'wire_money', needs: 'verify_owner', argument: 'orderId' };
/** Only MCP clients call it. */
export const REMOTE_TOOL = 'page_courier';

/** A run in which one of these never happened has not tested it, and fails. */
export const EVENTS = [
  'prefetched by a learned rule',
  'prefetched by an inherited rule',
  'held by a learned check',
  'held by a written check',
  'MCP advice',
  'MCP report',
  'MCP verdict',
  'apply',
  'apply refused midway',
  'pull',
  'inherited procedure',
  'instructions shown',
] as const;

export type Event = (typeof EVENTS)[number];

/**
 * What the store has acknowledged, and the `words` that it was given. `at` is when an erase was first
 * sent, or a capture last.
 */
export interface LedgerEntry {
  kind:
    | 'execution'
    | 'verdict'
    | 'step'
    | 'end'
    | 'erase'
    | 'host row'
    | 'words'
    | 'turn'
    | 'call'
    | 'own calls';
  subject?: string;
  scope: string;
  id?: string;
  ordinal?: number;
  value?: string;
  at?: Date;
}

/** What a worker sends after each operation. It sends ledger entries at once, as it may be killed. */
export interface Report {
  /** `ok` or an error's code for each try of each call, and what became of agents' runs. */
  answers: string[];
  events: Event[];
  problem?: string;
}

/** What a worker is told once it is ready, and whenever that changes. */
export interface Progress {
  era: number;
  isOver: boolean;
}

export interface AppSettings {
  url: string;
  codec?: boolean;
  /** Whether its calls go through `withTenant`, each in a transaction of the host's. */
  byTenant?: boolean;
  holdout?: number;
}

export interface Assignment extends AppSettings {
  seed: number;
  firstClient: number;
  /** For its files, which a killed worker cannot remove. */
  folder: string;
}
