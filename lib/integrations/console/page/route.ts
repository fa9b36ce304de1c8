import { useEffect, useState } from 'preact/hooks';

export const VIEWS = { procedures: 'Procedures', review: 'Review', recall: 'Recall' };
export type View = keyof typeof VIEWS;

export const linkTo = (view: View, id?: string) => (id ? `#/${view}/${id}` : `#/${view}`);

function currentRoute(): { view: View; id?: string } {
  const [, view = '', id] = location.hash.split('/');
  return Object.hasOwn(VIEWS, view) ? { view: view as View, id } : { view: 'procedures' };
}

export function useRoute() {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = () => setRoute(currentRoute());
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
