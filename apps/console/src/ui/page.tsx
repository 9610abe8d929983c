import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { isPortal } from '../portal/is-portal';

interface PageProps {
  title: string;
  about?: ReactNode;
  /** The list page that this page belongs to. Its name is also its path. */
  parent?: 'Events' | 'Deliveries' | 'Emails' | 'Webhooks' | 'Sources' | 'Domains';
  badge?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, parent, badge, actions, children }: PageProps) {
  return (
    <div className="stack page">
      <title>{isPortal ? title : `${title} · Postern`}</title>
      <header className="heading">
        <div>
          {parent && <Link to={`/${parent.toLowerCase()}`}>{parent}</Link>}
          <div className="row">
            <h1 dir="auto">{title}</h1>
            {badge}
          </div>
          {about && <p className="muted">{about}</p>}
        </div>
        <div className="row">{actions}</div>
      </header>
      {children}
    </div>
  );
}

export function Section({ title, actions, children }: { title: string; actions?: ReactNode; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <header className="heading">
        <h2>{title}</h2>
        <div className="row">{actions}</div>
      </header>
      {children}
    </section>
  );
}

interface EmptyProps {
  title: string;
  children?: ReactNode;
  example?: ReactNode;
  action?: ReactNode;
}

export function Empty({ title, children, example, action }: EmptyProps) {
  return (
    <div className="card empty">
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {example}
      {action}
    </div>
  );
}

/** Names and values. One with no value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="card padded facts">
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value))
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{typeof value === 'string' ? <bdi>{value}</bdi> : value}</dd>
          </div>
        ))}
    </dl>
  );
}

export function Tiles({ tiles }: { tiles: Record<string, ReactNode> }) {
  return (
    <dl className="card tiles">
      {Object.entries(tiles).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
