import { type ReactNode, useEffect } from 'react';
import { Link, NavLink, useLocation } from 'react-router';
import { SearchBox } from '../search/search-box';
import { useCan, useMe } from '../session/me';
import { signOut } from '../session/session';
import { Overlays } from '../ui/overlays';
import { Brand } from './brand';
import { ErrorBoundary } from './error-boundary';
import { useShortcuts } from './shortcuts';
import { ThemeButton } from './theme';

const TRAFFIC = { Overview: '/', Events: '/events', Deliveries: '/deliveries', Emails: '/emails', Replays: '/replays' };
const SETUP = {
  Webhooks: '/webhooks',
  'Event types': '/event-types',
  Sources: '/sources',
  Routes: '/routes',
  Domains: '/domains',
  'API keys': '/keys',
  'Audit trail': '/audit',
};
const OPERATOR = { Tenants: '/tenants', System: '/system' };

export function Shell({ children }: { children: ReactNode }) {
  const { tenant, operator } = useMe();
  const canRead = useCan('read');
  const canManage = useCan('manage');
  const { pathname } = useLocation();
  useShortcuts();
  useEffect(() => {
    scrollTo(0, 0);
  }, [pathname]);

  return (
    <div className="shell">
      <a className="skip" href="#content">
        Skip to the content
      </a>
      <aside>
        <Brand />
        <div className="tenant">
          <bdi title={tenant.name}>{tenant.name}</bdi>
          {operator && <Link to="/tenants">Switch</Link>}
          {canRead && !canManage && <span className="muted">Read only</span>}
        </div>
        <nav aria-label="Pages">
          {canRead && <Links pages={TRAFFIC} />}
          {canRead && <Links heading="Setup" pages={SETUP} />}
          {operator && <Links heading="Operator" pages={OPERATOR} />}
        </nav>
        <footer>
          <a className="wide" href="/docs" target="_blank">
            API reference
          </a>
          <ThemeButton />
          <button onClick={() => signOut()}>Sign out</button>
        </footer>
      </aside>
      <div>
        {canRead && <SearchBox />}
        <main id="content" tabIndex={-1}>
          <ErrorBoundary key={pathname}>{children}</ErrorBoundary>
        </main>
      </div>
      <Overlays />
    </div>
  );
}

function Links({ heading, pages }: { heading?: string; pages: Record<string, string> }) {
  return (
    <>
      {heading && <span className="wide">{heading}</span>}
      {Object.entries(pages).map(([name, path]) => (
        <NavLink key={path} to={path}>
          {name}
        </NavLink>
      ))}
    </>
  );
}
