import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { call } from '../api/client';
import type { Call } from '../api/types';
import { Confirm } from './actions';

interface DeleteProps {
  deletion: Extract<Call, `DELETE ${string}`>;
  id: string;
  name: string;
  label?: string;
  /** Where to go, or what to do, once it is gone. */
  then?: string | (() => void);
  warnings?: ReactNode;
  children: ReactNode;
}

export function DeleteButton({ deletion, id, name, label = 'Delete', then, warnings, children }: DeleteProps) {
  const navigate = useNavigate();
  return (
    <Confirm
      label={label}
      title={`${label} \u2068${name}\u2069?`}
      warnings={warnings}
      run={() => call(deletion, { id })}
      done={typeof then === 'string' ? () => void navigate(then, { replace: true }) : then}
    >
      {children}
    </Confirm>
  );
}
