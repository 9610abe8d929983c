import { useSearchParams } from 'react-router';
import { isPortal } from '../portal/is-portal';

type Values<Name extends string> = Partial<Record<Name, string>>;

/** The portal keeps its whole address in the fragment. */
const currentSearch = () => (isPortal ? location.hash.replace(/^[^?]*/, '') : location.search);

/** State that is kept in the page's URL, so that a reload, the back button and a shared link all keep it. */
export function useUrlState<Name extends string>(...names: Name[]) {
  const [params, setParams] = useSearchParams();
  const values = Object.fromEntries(names.flatMap((name) => (params.get(name) ? [[name, params.get(name)]] : [])));
  const set = (change: Values<Name>) => {
    // The router's own copy lags a render behind, so two quick changes would lose the first.
    const next = new URLSearchParams(currentSearch());
    for (const [name, value] of Object.entries<string | undefined>(change)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    setParams(next, { replace: true });
  };
  return [values as Values<Name>, set] as const;
}
