import { type CSSProperties, type ReactNode, useEffect } from 'react';
import { NavLink, useLocation } from 'react-router';
import { useCan, useMe } from '../session/me';
import { ErrorBoundary } from '../shell/error-boundary';
import { Overlays } from '../ui/overlays';

const PAGES = {
  Webhooks: '/webhooks',
  Events: '/events',
  Deliveries: '/deliveries',
  Replays: '/replays',
  'Event types': '/event-types',
};

export function PortalShell({ children }: { children: ReactNode }) {
  const { tenant, portal } = useMe();
  const canManage = useCan('manage');
  const { pathname } = useLocation();
  useEffect(() => {
    scrollTo(0, 0);
  }, [pathname]);

  return (
    <div className={portal?.color ? 'portal branded' : 'portal'} style={{ '--brand': portal?.color } as CSSProperties}>
      <header>
        <bdi className="brand">{portal?.name}</bdi>
        <nav aria-label="Pages">
          {Object.entries(PAGES).map(([name, path]) => (
            <NavLink key={path} to={path}>
              {name}
            </NavLink>
          ))}
        </nav>
        <span className="muted">
          <bdi>{tenant.name}</bdi>
          {!canManage && ' · Read only'}
        </span>
      </header>
      <main tabIndex={-1}>
        <ErrorBoundary key={pathname}>{children}</ErrorBoundary>
      </main>
      <Overlays />
    </div>
  );
}
