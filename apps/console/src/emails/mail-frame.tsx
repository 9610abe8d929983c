import createPurifier, { type Config } from 'dompurify';
import { useEffect, useState } from 'react';
import type { Email } from '../api/types';
import { type Images, withinLimit } from './image-sources';
import { useInlineImages } from './inline-images';

/**
 * Three things each keep mail inert: the sanitizer, the sandbox and the frame's own content security policy.
 * The sanitizer is the only one to stop what a policy does not govern: DNS prefetch, preconnect and following a link.
 */
const ALLOWED: Config = {
  USE_PROFILES: { html: true },
  WHOLE_DOCUMENT: true,
  FORBID_TAGS: [
    'form',
    'input',
    'button',
    'select',
    'textarea',
    'audio',
    'video',
    'source',
    'track',
    'area',
    'template',
  ],
  FORBID_ATTR: ['srcset', 'background', 'poster', 'action'],
};

function neutralizeElement(element: Element, imageOf: (url: string) => string): void {
  const href = element.getAttribute('href');
  if (href !== null) element.setAttribute('title', href);
  element.removeAttribute('href');
  const given = element.getAttribute('src') ?? '';
  const source = /^cid:/i.test(given) ? imageOf(given) : given;
  if (/^data:image\//i.test(source)) element.setAttribute('src', source);
  else element.removeAttribute('src');
}

function show(frame: HTMLIFrameElement, html: string, images: Images): void {
  const inner = frame.contentWindow as (Window & typeof globalThis) | null;
  if (!inner) return;
  // Parsed in the frame's window, where the policy allows inline styles.
  const purifier = createPurifier(inner);
  const imageOf = withinLimit(images);
  purifier.addHook('afterSanitizeAttributes', (element) => neutralizeElement(element, imageOf));
  const mail = purifier.sanitize(html, { ...ALLOWED, RETURN_DOM: true }) as HTMLElement;
  const page = inner.document;
  const body = mail.querySelector('body') ?? page.createElement('body');
  body.prepend(...mail.querySelectorAll('head style'));
  page.body.replaceWith(body);
  for (const { name, value } of mail.attributes) page.documentElement.setAttribute(name, value);
  // Mail that sets no direction, by an attribute or in CSS, takes that of its text.
  if (!mail.dir && inner.getComputedStyle(body).direction === 'ltr') body.dir ||= 'auto';
}

function fit(frame: HTMLIFrameElement): void {
  frame.style.height = '';
  const { scrollHeight = 0, clientHeight = 0 } = frame.contentDocument?.documentElement ?? {};
  frame.style.height = `${frame.offsetHeight + scrollHeight - clientHeight}px`;
}

export function MailFrame({ email, html }: { email: Email; html: string }) {
  const images = useInlineImages(email);
  const [frame, setFrame] = useState<HTMLIFrameElement>();
  useEffect(() => {
    if (!frame) return;
    const refit = () => fit(frame);
    show(frame, html, images);
    refit();
    for (const image of frame.contentDocument?.images ?? []) image.decode().then(refit, refit);
    addEventListener('resize', refit);
    return () => removeEventListener('resize', refit);
  }, [frame, html, images]);
  return (
    <>
      {/* Same origin lets this page fill and measure the frame. Without allow-scripts, nothing in it can use that. */}
      <iframe
        className="card mail-frame"
        title="The message as HTML"
        src={`${import.meta.env.BASE_URL}mail.html`}
        sandbox="allow-same-origin"
        onLoad={({ currentTarget }) => setFrame(currentTarget)}
      />
      <small>Remote images are not fetched, and links are off. Point at a link to see where it leads.</small>
    </>
  );
}
