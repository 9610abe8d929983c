import { type ReactNode, useEffect, useId, useRef } from 'react';

export type Close = () => void;

interface ModalProps {
  title: string;
  /** Without it, the dialog stays open, and the browser asks before it leaves the page. */
  close?: Close;
  children: ReactNode;
}

/** The browser's own modal dialog, which keeps the focus and closes on Escape. */
export function Modal({ title, close, children }: ModalProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const show = () => dialog.current?.showModal();
  const mustStay = !close;
  useEffect(show, []);
  useEffect(() => {
    if (!mustStay) return;
    const ask = (event: Event) => event.preventDefault();
    addEventListener('beforeunload', ask);
    return () => removeEventListener('beforeunload', ask);
  }, [mustStay]);
  // Browsers let a second Escape through, whatever the page says to the first. So the dialog opens again instead.
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={close ?? show}>
      <h2 id={heading}>{title}</h2>
      {children}
    </dialog>
  );
}
