import { createContext } from 'preact';
import type { ComponentChildren } from 'preact';
import { useContext, useEffect, useLayoutEffect, useState } from 'preact/hooks';
import type { ConsoleAction } from '../console.options.js';
import { scope } from './api.js';
import type { Failure } from './failure.js';
import { useRoute } from './route.js';
import type { Route } from './route.js';

const ANNOUNCEMENT_MS = 5000;

interface Services {
  route: Route;
  /** Everything on show loads again when this changes, so that no two parts disagree. */
  revision: string;
  refresh: () => void;
  /** Tells of a success, for a moment. */
  announce: (text: string) => void;
  /** Tells of a failure that has no form to be shown in. */
  warn: (text: string) => void;
  /** Shows one remedy for all the loads that fail, until the function that it gives is called. */
  reportOutage: (failure: Failure) => () => void;
}

const ShellContext = createContext<Services | undefined>(undefined);
export const useShell = () => useContext(ShellContext)!;

export const ActionsContext = createContext<ConsoleAction[]>([]);

export function useMay() {
  const actions = useContext(ActionsContext);
  return (action: ConsoleAction) => actions.includes(action);
}

export const focusMain = () => document.querySelector('main')?.focus();

export function useTitle(title: string | undefined) {
  useEffect(() => {
    if (title) document.title = `${title} · ${scope} · Mnemosyne`;
  }, [title]);
}

/** What all views share: the address, when to load again, and messages about the whole page. */
export function Shell({ children }: { children: ComponentChildren }) {
  const route = useRoute();
  const [refreshes, setRefreshes] = useState(0);
  const [announcement, setAnnouncement] = useState<{ text: string }>();
  const [warning, warn] = useState('');
  const [outages, setOutages] = useState<Failure[]>([]);

  const refresh = () => setRefreshes((count) => count + 1);
  useEffect(() => {
    addEventListener('focus', refresh);
    return () => removeEventListener('focus', refresh);
  }, []);

  useLayoutEffect(() => warn(''), [route.view, route.id]);
  useEffect(() => {
    const timer = setTimeout(() => setAnnouncement(undefined), ANNOUNCEMENT_MS);
    return () => clearTimeout(timer);
  }, [announcement]);

  const services: Services = {
    route,
    revision: JSON.stringify([refreshes, route]),
    refresh,
    warn,
    announce(text) {
      warn('');
      setAnnouncement({ text });
    },
    reportOutage(failure) {
      setOutages((others) => [...others, failure]);
      return () => setOutages((all) => all.filter((other) => other !== failure));
    },
  };

  const [outage] = outages;
  return (
    <ShellContext value={services}>
      {outage?.remedy === 'retry' && (
        <Banner text={outage.message} label="Try again" act={refresh} />
      )}
      {outage?.remedy === 'reload' && (
        <Banner text={outage.message} label="Reload" act={() => location.reload()} />
      )}
      {warning && <Banner text={warning} label="Dismiss" act={() => warn('')} />}
      {children}
      <p class="announcement" role="status">
        {announcement?.text}
      </p>
    </ShellContext>
  );
}

function Banner({ text, label, act }: { text: string; label: string; act: () => void }) {
  function onClick() {
    // The button is about to go, and would take the focus with it.
    focusMain();
    act();
  }
  return (
    <div class="problem banner" role="alert">
      <p>{text}</p>
      <button onClick={onClick}>{label}</button>
    </div>
  );
}
