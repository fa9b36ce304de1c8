import { MOST_COUNTED } from '../protocol.js';
import { count } from './format.js';
import { useQuery } from './loading.js';
import { linkTo } from './route.js';

const capped = (amount: number) => (amount > MOST_COUNTED ? `${MOST_COUNTED}+` : `${amount}`);

/** How many procedures, lessons and rules wait for review. */
export function WaitingCount() {
  const { value } = useQuery('waiting', {});
  const total = value ? value.procedures + value.lessons + value.rules : 0;
  if (total === 0) return null;
  return (
    <span class="badge pending_review">
      {capped(total)}
      <span class="unseen"> waiting</span>
    </span>
  );
}

/** Leads from the queue of procedures to what else waits. */
export function AlsoWaiting() {
  const { value } = useQuery('waiting', {});
  return (['lesson', 'rule'] as const).map((noun) => {
    const amount = value?.[`${noun}s`] ?? 0;
    return (
      amount > 0 && (
        <a href={linkTo(`${noun}s`, undefined, { status: 'pending_review' })}>
          <span class="name">
            {amount > MOST_COUNTED ? `${capped(amount)} ${noun}s` : count(amount, noun)} to review
          </span>
        </a>
      )
    );
  });
}
