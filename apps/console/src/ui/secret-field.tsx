import type { ComponentProps } from 'react';
import { Field } from './fields';

/** For a credential that Postern never shows again. Where one `isStored`, an empty field keeps it. */
export function SecretField({ isStored, required, ...field }: ComponentProps<typeof Field> & { isStored?: boolean }) {
  return (
    <Field
      type="password"
      // Otherwise a browser fills in the key that it remembers for this site.
      autoComplete="new-password"
      required={required && !isStored}
      placeholder={isStored ? 'Unchanged' : required ? undefined : 'Optional'}
      {...field}
    />
  );
}
