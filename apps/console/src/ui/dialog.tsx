import type { ReactNode, SyntheticEvent } from 'react';
import { useApiMutation } from '../api/queries';
import { Button } from './button';
import { Alert } from './loaded';
import { type Close, Modal } from './modal';
import { type Secret, showSecrets } from './secrets';

export type { Close };

export interface FormDialogProps<Result> {
  title: string;
  verb: string;
  danger?: boolean;
  submit: (form: FormData) => Promise<Result>;
  /** The secrets in the answer, which are shown once. */
  reveal?: (result: Result) => Secret[];
  /** What follows a success, once the dialog has closed. */
  done?: (result: Result) => void;
  /** A button to show beside an error. */
  remedy?: (error: Error) => ReactNode;
  close: Close;
  children: ReactNode;
}

/** It cannot be closed while it waits, because the change would still take effect. */
export function FormDialog<Result>(props: FormDialogProps<Result>) {
  const { title, verb, danger, submit, reveal, done, remedy, close, children } = props;
  const { mutate, isPending, error } = useApiMutation(async (form: FormData) => {
    const result = await submit(form);
    if (reveal) showSecrets(reveal(result));
    return result;
  });
  const onSubmit = (event: SyntheticEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = event.currentTarget;
    mutate(new FormData(form), {
      onSuccess: (result) => {
        close();
        done?.(result);
      },
      onError: (fault) => focusFault(form, fault),
    });
  };
  return (
    <Modal title={title} close={isPending ? undefined : close}>
      <form onSubmit={onSubmit}>
        <div className="stack">{children}</div>
        <footer>
          {error && <Alert action={remedy?.(error)}>{error.message}</Alert>}
          <Button type="button" isBusy={isPending} onClick={close}>
            Close
          </Button>
          <Button className={danger ? 'danger' : 'primary'} isBusy={isPending}>
            {verb}
          </Button>
        </footer>
      </form>
    </Modal>
  );
}

/** An error starts with the name of the field at fault, and inputs have the API's names. */
function focusFault(form: HTMLFormElement, error: Error): void {
  const name = /^[\w.]+/.exec(error.message)?.[0].replace(/\.regex$/, '');
  const field = name && form.elements.namedItem(name);
  if (!(field instanceof HTMLElement)) return;
  field.closest('details')?.setAttribute('open', '');
  field.focus();
}
