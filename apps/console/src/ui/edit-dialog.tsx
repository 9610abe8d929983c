import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef } from 'react';
import { ApiError, call, isOutdated, isRefusal, readVersion } from '../api/client';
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
  /** A string is JSON that is sent as it is written. */
  bodyOf: (form: FormData, current: Answer<ReadOf<E>>) => RequestBody<E> | string;
  children: (current: Answer<ReadOf<E>>, json: string) => ReactNode;
}

const OUTDATED = 'Nothing was saved, because this has been changed since you opened it.';
const PERHAPS_SAVED =
  'This has been changed since you opened it, probably by your earlier try. Load the new version to check.';

/** Reads a resource as it is now, and saves the form only if nobody has changed the resource since. */
export function EditDialog<E extends Edit>({ edit, id, bodyOf, children, ...dialog }: EditProps<E>) {
  const read = edit.replace(/^\w+/, 'GET') as ReadOf<E>;
  const latest = useQuery({ queryKey: [edit, id], queryFn: () => readVersion(read, id), ...READ_ONCE });
  /** The version from which a save was tried that may have taken effect. */
  const inDoubt = useRef<string>(undefined);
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
  const { current, text, version } = latest.data;
  const submit = async (form: FormData) => {
    const body = bodyOf(form, current);
    try {
      return await call(edit, { id, version, ...(typeof body === 'string' ? { json: body } : { body }) });
    } catch (error) {
      if (!isRefusal(error)) inDoubt.current = version;
      throw isOutdated(error) ? new ApiError(412, inDoubt.current === version ? PERHAPS_SAVED : OUTDATED) : error;
    }
  };
  const reload = (
    <Button type="button" isBusy={latest.isFetching} onClick={() => void latest.refetch()}>
      Load the new version
    </Button>
  );
  return (
    <FormDialog {...dialog} key={version} verb="Save" submit={submit} remedy={(error) => isOutdated(error) && reload}>
      {children(current, text)}
    </FormDialog>
  );
}
