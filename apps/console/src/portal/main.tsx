import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { HashRouter } from 'react-router';
import { signInToPortal } from '../session/session';
import '../styles';
import { Portal } from './portal';

// The token is the first step of the fragment, as in #/TOKEN/webhooks. So links and reloads work with nothing stored,
// which a frame on another site may not be allowed, and browsers put it in no request or referrer.
const tokenInUrl = () => /^#\/(ps_[\w.-]+)/.exec(location.hash)?.[1] ?? '';
const token = tokenInUrl();
signInToPortal(token);
// A new link differs only in its fragment, so the browser would not load it.
addEventListener('hashchange', () => {
  if (tokenInUrl() !== token) location.reload();
});

const root = document.getElementById('root');
if (root) {
  createRoot(root).render(
    <StrictMode>
      <HashRouter basename={`/${token}`} useTransitions={false}>
        <Portal />
      </HashRouter>
    </StrictMode>,
  );
}
