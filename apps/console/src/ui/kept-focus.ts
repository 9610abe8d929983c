import { useEffect } from 'react';

/**
 * When the focused element is removed, browsers start again from the top of the page. This gives the focus to what had
 * it before a dialog opened or, if that is gone too, to the page's content.
 */
export function useKeptFocus(): void {
  useEffect(() => {
    let focused: HTMLElement | undefined;
    let opener: HTMLElement | undefined;
    const note = ({ target }: FocusEvent) => {
      focused = target as HTMLElement;
      if (!focused.closest('dialog')) opener = focused;
    };
    const removals = new MutationObserver(() => {
      if (!focused || focused.isConnected || document.activeElement !== document.body) return;
      (opener?.isConnected ? opener : document.querySelector('main'))?.focus({ preventScroll: true });
    });
    addEventListener('focusin', note);
    removals.observe(document.body, { childList: true, subtree: true });
    return () => {
      removeEventListener('focusin', note);
      removals.disconnect();
    };
  }, []);
}
