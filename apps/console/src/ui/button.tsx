import type { ComponentProps, MouseEvent } from 'react';

/**
 * A button that acts once. It ignores the second click of a double click, which may land on whatever took the first
 * button's place. While it is busy it is not `disabled`, because that would drop the focus.
 */
export function Button({ isBusy, onClick, ...button }: ComponentProps<'button'> & { isBusy?: boolean }) {
  const press = (event: MouseEvent<HTMLButtonElement>) => {
    if (isBusy || event.detail > 1) event.preventDefault();
    else onClick?.(event);
  };
  return <button {...button} aria-disabled={isBusy} onClick={press} />;
}
