import { type SyntheticEvent, useState } from 'react';
import { useLocation, useNavigate, useSearchParams } from 'react-router';
import { queryString } from '../api/client';

export function SearchBox() {
  const navigate = useNavigate();
  const { pathname } = useLocation();
  const [params] = useSearchParams();
  const asked = (pathname === '/search' && params.get('q')) || '';
  const [draft, setDraft] = useState({ asked, text: asked });
  // The box is updated when the page's URL changes, as after the back button.
  if (draft.asked !== asked) setDraft({ asked, text: asked });

  const search = (event: SyntheticEvent) => {
    event.preventDefault();
    const q = draft.text.trim();
    if (q) void navigate(`/search${queryString({ q })}`);
  };
  return (
    <form role="search" className="search" onSubmit={search}>
      <svg viewBox="0 0 16 16" aria-hidden>
        <path d="M12 7A5 5 0 1 1 2 7a5 5 0 0 1 10 0m-1.4 3.6L14.5 14.5" />
      </svg>
      <input
        id="search"
        dir="auto"
        autoComplete="off"
        spellCheck={false}
        enterKeyHint="search"
        aria-label="Search"
        placeholder="Find by id, idempotency key, address or subject"
        value={draft.text}
        onChange={({ target }) => setDraft({ asked, text: target.value })}
        onFocus={({ target }) => target.select()}
      />
      <kbd className="wide">/</kbd>
    </form>
  );
}
