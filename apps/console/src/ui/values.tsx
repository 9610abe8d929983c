import { type ReactNode, useEffect, useState } from 'react';
import { relativeTime, shortTime } from './format';
import { toast } from './toasts';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

export function Badge({ tone = 'plain', children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

/** Users' text on one line. It keeps its own direction, and is cut at its own end. */
export function Line({ children }: { children: string | undefined }) {
  return (
    <bdi className="line" title={children}>
      {children}
    </bdi>
  );
}

/** Local time, with UTC on hover. */
export function Time({ at }: { at: string }) {
  return (
    <time dateTime={at} title={at}>
      {shortTime(at)}
    </time>
  );
}

export function RelativeTime({ at }: { at: string }) {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <time dateTime={at} title={at}>
      {relativeTime(Date.parse(at) - now)}
    </time>
  );
}

export function CopyButton({ text }: { text: string }) {
  const [isCopied, setCopied] = useState(false);
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  // Browsers offer the clipboard only over https and on loopback.
  if (!isSecureContext) return null;
  return (
    <button
      type="button"
      className="copy"
      aria-label={isCopied ? 'Copied' : 'Copy'}
      title="Copy"
      onClick={() => void copy().catch(() => toast('The browser refused to copy. Select the text instead.', 'bad'))}
    >
      <svg viewBox="0 0 16 16" aria-hidden>
        <path d={isCopied ? 'm3 8.5 3.5 3.5 6.5-8' : 'M5.5 5.5h8v8h-8zM10.5 3v-.5h-8v8H3'} />
      </svg>
    </button>
  );
}

export function Copyable({ children }: { children: string }) {
  return (
    <span className="copyable">
      <code>{children}</code>
      <CopyButton text={children} />
    </span>
  );
}

export function CodeBlock({ text, children = text }: { text: string; children?: ReactNode }) {
  return (
    <div className="code">
      <pre tabIndex={0}>{children}</pre>
      <CopyButton text={text} />
    </div>
  );
}
