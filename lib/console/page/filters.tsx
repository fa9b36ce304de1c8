import { useEffect, useState } from 'preact/hooks';
import { LIMITS } from '../../model/limits.js';
import type { ProcedureOrder } from '../../store/supervision.types.js';
import type { Query } from './api.js';
import { choiceOf, setParams } from './route.js';
import type { Params } from './route.js';
import { useShell } from './shell.js';
import { Checkbox, Select, STATUSES } from './widgets.js';

const TYPING_PAUSE_MS = 250;

const ORDERS: Record<ProcedureOrder, string> = {
  created: 'Newest',
  lastRun: 'Last run',
  runs: 'Most used',
  failures: 'Most failures',
};

export const listQueryIn = (params: Params): Query<'list'> => ({
  search: params.search?.trim() || undefined,
  status: choiceOf(STATUSES, params.status),
  orderBy: choiceOf(ORDERS, params.order),
  includeNeverWorked: params.neverWorked === 'shown',
});

export function Filters() {
  return (
    <div class="filters" role="search">
      <SearchBox />
      <Select label="Status" param="status" choices={{ '': 'Any status', ...STATUSES }} />
      <Select label="Order" param="order" choices={ORDERS} />
      <Checkbox param="neverWorked" value="shown">
        Show graphs that never worked
      </Checkbox>
    </div>
  );
}

function SearchBox() {
  const { search = '' } = useShell().route.params;
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    // Once the address has it, the box follows the address again, as it must after Back.
    if (typed === search) return setTyped((now) => (now === search ? undefined : now));
    const timer = setTimeout(() => setParams({ search: typed }), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed, search]);

  return (
    <input
      type="search"
      aria-label="Search by name or tool"
      placeholder="Search by name or tool"
      maxLength={LIMITS.identifierCharacters}
      value={typed ?? search}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}
