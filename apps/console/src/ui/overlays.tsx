import { useKeptFocus } from './kept-focus';
import { Secrets } from './secrets';
import { Toasts } from './toasts';

/** What shows above every page, and outlasts a move to another. */
export function Overlays() {
  useKeptFocus();
  return (
    <>
      <Secrets />
      <Toasts />
    </>
  );
}
