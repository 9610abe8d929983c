import { useState } from 'react';
import { Field } from './fields';
import { readTime, TIME_FORMAT, writeTime } from './typed-time';

interface TimeFieldProps {
  label: string;
  /** In UTC, so that a link means the same to everyone. The field shows local time. */
  value?: string;
  set: (utc: string) => void;
}

/** It applies what was typed on Enter, or when it loses the focus, and so never half of it. */
export function TimeField({ label, value = '', set }: TimeFieldProps) {
  const [draft, setDraft] = useState<string>();
  const apply = () => {
    if (draft !== undefined) set(readTime(draft));
    setDraft(undefined);
  };
  return (
    <Field
      label={label}
      placeholder={TIME_FORMAT}
      title="Local time. A date alone means the start of that day."
      value={draft ?? writeTime(value)}
      onChange={({ target }) => setDraft(target.value)}
      onBlur={apply}
      onKeyDown={({ key }) => key === 'Enter' && apply()}
    />
  );
}
