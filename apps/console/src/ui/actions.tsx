import { type ReactNode, useState } from 'react';
import { useApiMutation } from '../api/queries';
import type { Scope } from '../api/types';
import { useCan } from '../session/me';
import { Button } from './button';
import { type Close, FormDialog, type FormDialogProps } from './dialog';
import { toast } from './toasts';

// Each of these changes something, so a key without the manage scope gets none of them.

interface ButtonProps {
  label: string;
  look?: 'primary';
}

interface ActionProps<Result> extends ButtonProps {
  run: () => Promise<Result>;
  done?: (result: Result) => void;
}

/** A button that acts at once. */
export function Action<Result>({ label, look, run, done }: ActionProps<Result>) {
  const change = useApiMutation(run);
  if (!useCan('manage')) return null;
  const act = () => change.mutate(undefined, { onSuccess: done, onError: (error) => toast(error.message, 'bad') });
  return (
    <Button className={look} isBusy={change.isPending} onClick={act}>
      {label}
    </Button>
  );
}

interface DialogButtonProps extends ButtonProps {
  scope?: Scope;
  children: (close: Close) => ReactNode;
}

/** A button that opens a dialog. */
export function DialogButton({ label, look, scope = 'manage', children }: DialogButtonProps) {
  const [isOpen, setOpen] = useState(false);
  if (!useCan(scope)) return null;
  return (
    <>
      <Button className={look} onClick={() => setOpen(true)}>
        {label}
      </Button>
      {isOpen && children(() => setOpen(false))}
    </>
  );
}

type ConfirmProps<Result> = ActionProps<Result> &
  Pick<FormDialogProps<Result>, 'title' | 'reveal' | 'children'> & { warnings?: ReactNode };

/** A button for what cannot be undone. It asks first, and its children say what follows. */
export function Confirm<Result>({ label, look, run, warnings, children, ...dialog }: ConfirmProps<Result>) {
  return (
    <DialogButton label={label} look={look}>
      {(close) => (
        <FormDialog {...dialog} verb={label} danger submit={run} close={close}>
          <p>{children}</p>
          {warnings}
        </FormDialog>
      )}
    </DialogButton>
  );
}
