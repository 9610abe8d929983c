import { type SyntheticEvent, useEffect, useRef } from 'react';
import { useLocation } from 'react-router';
import { Field } from './fields';
import { textOf } from './form-values';
import { readTime, TIME_FORMAT, writeTime } from './typed-time';

type Filter = Partial<Record<string, string>>;

const isTime = (name: string) => name === 'since' || name === 'until';

interface TextFiltersProps {
  /** The label of each filter, by its name in the page's URL. `since` and `until` are typed as local times. */
  labels: Record<string, string>;
  filter: Filter;
  set: (change: Filter) => void;
}

export function TextFilters({ labels, filter, set }: TextFiltersProps) {
  const names = Object.keys(labels);
  const fields = useRef<HTMLFormElement>(null);
  const { search } = useLocation();
  // The fields are updated when the page's URL changes, and keep the focus.
  useEffect(() => fields.current?.reset(), [search]);
  const valueOf = (form: FormData, name: string) => (isTime(name) ? readTime(textOf(form, name)) : textOf(form, name));
  const apply = (form: FormData) => set(Object.fromEntries(names.map((name) => [name, valueOf(form, name)])));
  const onSubmit = (event: SyntheticEvent<HTMLFormElement>) => {
    event.preventDefault();
    apply(new FormData(event.currentTarget));
  };
  return (
    <form ref={fields} className="filters" onSubmit={onSubmit}>
      {Object.entries(labels).map(([name, label]) => (
        <Field
          key={name}
          label={label}
          name={name}
          {...(isTime(name)
            ? { placeholder: TIME_FORMAT, defaultValue: writeTime(filter[name] ?? '') }
            : { defaultValue: filter[name] ?? '' })}
        />
      ))}
      <button>Filter</button>
      {names.some((name) => filter[name]) && (
        <button type="button" onClick={() => apply(new FormData())}>
          Clear
        </button>
      )}
    </form>
  );
}
