import { useEffect } from 'react';

function moveRow(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('a[data-row]')];
  const at = rows.findIndex((row) => row === document.activeElement);
  rows[Math.max(0, at + step)]?.focus();
}

const SHORTCUTS: Record<string, () => void> = {
  '/': () => document.getElementById('search')?.focus(),
  j: () => moveRow(1),
  k: () => moveRow(-1),
};

function onKey(event: KeyboardEvent): void {
  const shortcut = SHORTCUTS[event.key];
  const isTyping = event.target instanceof Element && event.target.closest('input, textarea, select, dialog');
  if (!shortcut || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  shortcut();
}

export function useShortcuts(): void {
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}
