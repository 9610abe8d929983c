import { createContext, type ReactNode, use } from 'react';
import { isMissing } from '../api/client';
import { useGet } from '../api/queries';
import type { Me, Scope } from '../api/types';
import { isPortal } from '../portal/is-portal';
import { Loaded } from '../ui/loaded';
import { Empty } from '../ui/page';
import { openTenant, signOut, useSession } from './session';

const MeContext = createContext<Me | undefined>(undefined);

/** Shows its children once it is known what the key may do. */
export function MeProvider({ children }: { children: ReactNode }) {
  const me = useGet('GET /v1/me');
  const isOutOfReach = !isPortal && isMissing(me.error);
  if (me.data && !isOutOfReach) return <MeContext value={me.data}>{children}</MeContext>;
  return (
    <main className="sign-in-page">
      {!isPortal && <title>Postern</title>}
      {isOutOfReach ? <NoSuchTenant /> : <Loaded query={me}>{() => null}</Loaded>}
    </main>
  );
}

function NoSuchTenant() {
  const { tenantId } = useSession();
  const actions = (
    <div className="row">
      <button onClick={() => openTenant()}>Go to this key's tenant</button>
      <button onClick={signOut}>Sign out</button>
    </div>
  );
  return (
    <Empty title={`This key cannot open the tenant ${tenantId}`} action={actions}>
      The tenant has been deleted, or the key belongs to another.
    </Empty>
  );
}

export function useMe(): Me {
  const me = use(MeContext);
  if (!me) throw new Error('useMe works only inside MeProvider');
  return me;
}

export const useCan = (scope: Scope): boolean => useMe().scopes.includes(scope);

/** The operator finds the keys and webhooks that are for all tenants beside the default tenant's own. */
export function useSeesAllTenants(): boolean {
  const { operator, tenant } = useMe();
  return operator && tenant.id === 'default';
}
