import type { Operation } from '../protocol.js';

const tooLate = (deed: string) =>
  `Someone else ${deed} first, so nothing was changed. The page shows how it stands now.`;

/** What the console says of each kind of failure. The server's own messages are for programmers. */
const WORDS = {
  Unreachable: 'The server cannot be reached.',
  TimedOut: 'The server took too long to answer.',
  ServerError: 'The server is not working at the moment.',
  Unavailable: 'The database, or a model that memory needs, is not available.',
  Conflict: 'The database was busy with another change.',
  SignedOut: 'You are signed out. Reload the page to sign in again.',
  Intercepted:
    'Another page answered in the console’s place. Reload, and sign in if you are asked.',
  WrongHost: 'The server’s proxy does not pass the Host header on. Tell whoever runs the server.',
  Forbidden: 'You do not have permission for this. Ask whoever manages your access.',
  Inherited: 'This belongs to the parent scope, and can be changed only there.',
  TooLarge: 'That is more text than the server accepts. Shorten it.',
  Validation: 'Some of this is blank, too long or out of range. Check what you entered.',
  NotFound: 'This procedure is not in this scope. It may have been erased or pruned.',
  InvalidState: 'This cannot be done as things stand now.',
  Stale: tooLate('decided on this procedure'),
  Unsupported: 'The store that this app uses does not support this.',
};

type Reason = keyof typeof WORDS;
type Words = Partial<Record<Reason, string>>;

const CUT_OFF =
  'This link is incomplete. Copy the whole of it, or start from the list of procedures.';
const OF_A_RUN: Words = {
  NotFound: 'This run is not in this scope. It may have been erased or pruned.',
};
const OF_A_REMOVAL: Words = {
  InvalidState:
    'An agent is still running this version. Wait for that run to end, or have it cancelled if it is stuck.',
};

const OF_A_LESSON: Words = {
  NotFound: 'This lesson is gone. It may have been erased or pruned.',
  Stale: tooLate('decided on this lesson'),
};
const TOO_MANY_LESSONS =
  'tool or procedure has all the lessons that it can hold. Retire one first.';

const KEY_OF_PARENT = 'A procedure of the parent scope has this key. Choose a different one.';

const OF_A_RULE: Words = {
  NotFound: 'This rule is gone. Later runs may no longer have supported it.',
  Stale: tooLate('decided on this rule'),
  InvalidState:
    'Two tools would each wait for the other, or this tool has all the rules that it can hold. Retire one of their rules first.',
};

const WORDS_BY_OPERATION: Partial<Record<Operation, Words>> = {
  session: {
    Forbidden: 'You do not have permission to open this scope.',
    Validation: 'That cannot be the name of a scope.',
  },
  get: { Validation: CUT_OFF },
  run: { ...OF_A_RUN, Validation: CUT_OFF },
  runQuestion: OF_A_RUN,
  runLessons: OF_A_RUN,
  feedback: { ...OF_A_RUN, InvalidState: 'This run was reopened, so it has no outcome to judge.' },
  reject: OF_A_REMOVAL,
  retire: OF_A_REMOVAL,
  rename: {
    InvalidState: 'Someone has defined or retired this procedure, so it keeps its name.',
  },
  adopt: {
    Inherited: KEY_OF_PARENT,
    InvalidState: 'Another procedure has this key. Choose a different one.',
  },
  addLesson: { InvalidState: `This ${TOO_MANY_LESSONS}` },
  approveLesson: { ...OF_A_LESSON, InvalidState: `Its ${TOO_MANY_LESSONS}` },
  retireLesson: OF_A_LESSON,
  rewriteLesson: { ...OF_A_LESSON, InvalidState: `This ${TOO_MANY_LESSONS}` },
  definition: {
    Validation: CUT_OFF,
    InvalidState: 'This procedure was learned from runs. Adopt it first, and then edit it.',
  },
  saveDefinition: {
    Inherited: KEY_OF_PARENT,
    InvalidState:
      'Someone retired a version with these very steps, for good. Change or add a step.',
  },
  addCheck: OF_A_RULE,
  approveRule: OF_A_RULE,
  retireRule: OF_A_RULE,
};

/** Failures that are not about what was asked, and what may help. */
const REMEDIES: Partial<Record<Reason, 'retry' | 'reload'>> = {
  Unreachable: 'retry',
  TimedOut: 'retry',
  ServerError: 'retry',
  Unavailable: 'retry',
  Conflict: 'retry',
  SignedOut: 'reload',
  Intercepted: 'reload',
};

/** After these, a change may have been made although no answer says so. */
const UNANSWERED: Reason[] = ['Unreachable', 'TimedOut', 'ServerError'];

const MAY_BE_MADE = 'The change may have been made all the same; trying again is safe.';
const SIGN_IN_ELSEWHERE = 'Sign in again in another tab, and then try again here.';

/** An error whose message is fit to show. Without a reason, it is a hint about a form. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly reason?: Reason,
  ) {
    super(message);
  }

  static of(operation: Operation, reason: Reason): Failure {
    return new Failure(WORDS_BY_OPERATION[operation]?.[reason] ?? WORDS[reason], reason);
  }

  get remedy() {
    return this.reason && REMEDIES[this.reason];
  }

  /** The message for a failed change, whose form a reload would empty. */
  get ofChange(): string {
    if (this.reason === 'SignedOut') return `You are signed out. ${SIGN_IN_ELSEWHERE}`;
    if (this.reason === 'Intercepted') return `Another page answered. ${SIGN_IN_ELSEWHERE}`;
    const isUnanswered = UNANSWERED.some((reason) => reason === this.reason);
    return isUnanswered ? `${this.message} ${MAY_BE_MADE}` : this.message;
  }
}

export const failedAs = (error: unknown, reason: Reason) =>
  error instanceof Failure && error.reason === reason;

const BY_STATUS: Record<number, Reason> = {
  200: 'Intercepted',
  401: 'SignedOut',
  403: 'Forbidden',
  413: 'TooLarge',
};

/** A proxy or the host's exception filter may answer in any shape. */
export function reasonFor({ type, status }: Response, body: unknown): Reason {
  if (type === 'opaqueredirect') return 'SignedOut';
  const code = String((body as { code?: string } | undefined)?.code);
  return Object.hasOwn(WORDS, code) ? (code as Reason) : (BY_STATUS[status] ?? 'ServerError');
}
