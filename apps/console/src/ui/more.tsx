import type { ReactNode } from 'react';
import { Badge } from './values';

interface MoreProps {
  title: string;
  /** Whether anything in it differs from the default. */
  isSet?: boolean;
  toggled?: (isOpen: boolean) => void;
  children: ReactNode;
}

/** The part of a form that few need. It starts closed. */
export function More({ title, isSet, toggled, children }: MoreProps) {
  return (
    <details onToggle={({ currentTarget }) => toggled?.(currentTarget.open)}>
      <summary>
        {title} {isSet && <Badge tone="info">Set</Badge>}
      </summary>
      <div className="stack">{children}</div>
    </details>
  );
}
