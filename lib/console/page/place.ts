// Back returns to where a person was. A browser cannot see to that, since the content loads later.

const PANES = ['main', '.list', '.detail'];
const INPUTS = ['keydown', 'pointerdown', 'wheel'];

interface Place {
  /** The link by which the person left. */
  href: string | null;
  scrolls: (number | undefined)[];
  pages: Record<string, number>;
}

/** How many pages each list on show has, by its query. */
export const shownPages = new Map<string, number>();

/** Only an entry that Back, Forward or a reload leads to has one. */
const savedPlace = () => history.state as Place | null;

export const savedPages = (query: string) => savedPlace()?.pages[query] ?? 1;

function save({ target }: Event) {
  const link = (target as Element).closest('a');
  if (!link) return;
  const place: Place = {
    href: link.getAttribute('href'),
    scrolls: PANES.map((pane) => document.querySelector(pane)?.scrollTop),
    pages: Object.fromEntries(shownPages),
  };
  history.replaceState(place, '');
}

/** Follows the content as it arrives, until the person does anything. */
function restore({ href, scrolls }: Place) {
  let link: HTMLElement | undefined;
  const observer = new MutationObserver(() => {
    if (!link?.isConnected) {
      const links = [...document.querySelectorAll<HTMLElement>('main a')];
      link = links.find((other) => other.getAttribute('href') === href);
      link?.focus({ preventScroll: true });
    }
    PANES.forEach((pane, index) => document.querySelector(pane)?.scroll({ top: scrolls[index] }));
  });
  observer.observe(document.body, { childList: true, subtree: true });
  for (const event of [...INPUTS, 'hashchange']) {
    addEventListener(event, () => observer.disconnect(), { once: true });
  }
}

export function keepPlace(): void {
  addEventListener('click', save);
  addEventListener('hashchange', () => {
    const place = savedPlace();
    if (place) restore(place);
  });
}
