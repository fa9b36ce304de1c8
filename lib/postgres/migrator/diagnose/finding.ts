export interface Finding {
  check:
    'versions' | 'server' | 'citus' | 'privileges' | 'schema' | 'indexes' | 'vectors' | 'counters';
  /** With an `error`, calls fail or answer wrongly. A `warning` is a cost or a risk. */
  severity: 'ok' | 'warning' | 'error';
  message: string;
  /** What to do about it. Absent when the severity is `ok`. */
  fix?: string;
}

export type Problem = Required<Omit<Finding, 'check'>>;

export function error(message: string, fix: string): Problem {
  return { severity: 'error', message, fix };
}

export function warning(message: string, fix: string): Problem {
  return { severity: 'warning', message, fix };
}

/** The problems that a check found, or else the message that all is well. */
export function findings(
  check: Finding['check'],
  allWell: string,
  candidates: (Problem | false)[],
): Finding[] {
  const problems = candidates.filter((problem) => problem !== false);
  if (problems.length === 0) return [{ check, severity: 'ok', message: allWell }];
  return problems.map((problem) => ({ check, ...problem }));
}
