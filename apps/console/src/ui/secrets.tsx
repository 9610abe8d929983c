import { type ReactNode, useSyncExternalStore } from 'react';
import { Button } from './button';
import { Modal } from './modal';
import { CodeBlock } from './values';

export interface Secret {
  title: string;
  secret: string;
  /** What to do with it. */
  advice: ReactNode;
}

const listeners = new Set<() => void>();
let waiting: Secret[] = [];

function set(next: Secret[]): void {
  waiting = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Shows secrets one after another. They belong to no page, so they show even if the one that asked for them is gone. */
export const showSecrets = (secrets: Secret[]): void => set([...waiting, ...secrets]);

/** Whoever signs in next must not see what an ended session left. */
export const forgetSecrets = (): void => set([]);

export function Secrets() {
  const [first, ...rest] = useSyncExternalStore(subscribe, () => waiting);
  if (!first) return null;
  const close = () => set(rest);
  return (
    <Modal key={first.secret} title={first.title} close={close}>
      <div className="stack">
        <p>
          <strong>Copy it now: it is shown only this once.</strong> {first.advice}
        </p>
        <CodeBlock text={first.secret} />
      </div>
      <footer>
        <Button className="primary" onClick={close}>
          Done
        </Button>
      </footer>
    </Modal>
  );
}
