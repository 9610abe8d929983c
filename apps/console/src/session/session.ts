import { useSyncExternalStore } from 'react';
import { pathOfTenant, readAddress } from './tenant-path';

export interface Session {
  key?: string;
  /** The tenant that the key acts on when it names none. */
  ownTenantId?: string;
  /** The tenant in the page's address. */
  tenantId?: string;
  /** Why the last session ended, if nobody asked for that. */
  notice?: string;
}

const ITEM = 'postern.session';
const listeners = new Set<() => void>();
let session: Session = {};

function set(next: Session): void {
  session = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Takes the tenant from the page's address. An address that names none gets the key's own. */
function followAddress({ key, ownTenantId }: Session): void {
  const { tenantId = ownTenantId, page } = readAddress();
  if (tenantId) history.replaceState(history.state, '', pathOfTenant(tenantId) + page);
  if (key !== session.key || tenantId !== session.tenantId) set({ key, ownTenantId, tenantId });
}

/** Session storage lasts as long as the tab, and the browser sends it nowhere. The portal stores nothing. */
export function keepSessionInTab(): void {
  const stored = JSON.parse(sessionStorage.getItem(ITEM) ?? '{}') as Session;
  // Every page's address names a tenant, so a key without one must sign in again.
  followAddress(stored.ownTenantId ? stored : {});
  addEventListener('popstate', () => followAddress(session));
  subscribe(() => {
    if (session.key) sessionStorage.setItem(ITEM, JSON.stringify(session));
    else sessionStorage.removeItem(ITEM);
  });
}

export const currentSession = (): Session => session;
export const useSession = (): Session => useSyncExternalStore(subscribe, currentSession);
export const signIn = (key: string, ownTenantId: string): void => followAddress({ key, ownTenantId });
export const signInToPortal = (token: string): void => set({ key: token });
export const endSession = (notice: string): void => set({ notice });

/** The next key may be another tenant's, so the address stops naming this one. */
export function signOut(): void {
  history.replaceState(null, '', `/console${readAddress().page}`);
  set({});
}

/** Goes to a page of another tenant, or of the key's own. */
export function openTenant(tenantId = session.ownTenantId ?? '', page = ''): void {
  history.pushState(null, '', pathOfTenant(tenantId) + page);
  followAddress(session);
}
