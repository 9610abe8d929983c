import type { ReactNode } from 'react';

export const Steps = ({ children }: { children: ReactNode }) => <ol className="card steps">{children}</ol>;

export function Step({ title, isDone, children }: { title: ReactNode; isDone?: boolean; children: ReactNode }) {
  return (
    <li className={isDone ? 'good' : 'plain'}>
      <div className="stack">
        <h3>{title}</h3>
        {children}
      </div>
    </li>
  );
}
