import { useState } from 'react';

const ITEM = 'postern.theme';
const THEMES = ['auto', 'light', 'dark'];

const chosen = () => localStorage.getItem(ITEM) ?? 'auto';
const apply = () => document.documentElement.setAttribute('data-theme', chosen());

apply();

export function ThemeButton() {
  const [theme, setTheme] = useState(chosen);
  const next = () => {
    localStorage.setItem(ITEM, THEMES[THEMES.indexOf(theme) + 1] ?? 'auto');
    apply();
    setTheme(chosen());
  };
  return <button onClick={next}>Theme: {theme}</button>;
}
