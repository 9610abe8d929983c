import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { call, isOutdated, readVersion } from '../api/client';
import { READ_ONCE } from '../api/queries';
import type { Answer, Call, RequestBody } from '../api/types';
import { Button } from './button';
import { FormDialog, type FormDialogProps } from './dialog';
import { Loaded } from './loaded';
import { Modal } from './modal';

type Edit = Extract<Call, `${'PATCH' | 'PUT'} ${string}`>;
type ReadOf<E extends Edit> = E extends `${string} ${infer Path}` ? Extract<Call, `GET ${Path}`> : never;

interface EditProps<E extends Edit> extends Pick<FormDialogProps<Answer<E>>, 'title' | 'reveal' | 'done' | 'close'> {
  edit: E;
  id: string;
  bodyOf: (form: FormData, current: Answer<ReadOf<E>>) => RequestBody<E>;
  children: (current: Answer<ReadOf<E>>) => ReactNode;
}

/** Reads a resource as it is now, and saves the form only if nobody has changed the resource since. */
export function EditDialog<E extends Edit>({ edit, id, bodyOf, children, ...dialog }: EditProps<E>) {
  const read = edit.replace(/^\w+/, 'GET') as ReadOf<E>;
  const latest = useQuery({ queryKey: [edit, id], queryFn: () => readVersion(read, id), ...READ_ONCE });
  if (!latest.data || latest.error) {
    return (
      <Modal title={dialog.title} close={dialog.close}>
        <Loaded query={latest}>{() => null}</Loaded>
        <footer>
          <Button onClick={dialog.close}>Close</Button>
        </footer>
      </Modal>
    );
  }
  const { current, version } = latest.data;
  const reload = (
    <Button type="button" isBusy={latest.isFetching} onClick={() => void latest.refetch()}>
      Load the new version
    </Button>
  );
  return (
    <FormDialog
      {...dialog}
      key={version}
      verb="Save"
      submit={(form) => call(edit, { id, version, body: bodyOf(form, current) })}
      remedy={(error) => isOutdated(error) && reload}
    >
      {children(current)}
    </FormDialog>
  );
}
