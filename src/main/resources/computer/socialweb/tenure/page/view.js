// What the page shows is all in its address, so that a view can be reloaded, left and sent.
import { html } from './dom.js';

export const view = () => Object.fromEntries(new URLSearchParams(location.search));

/** The present view with some changes. An empty value takes its parameter out. */
function addressOf(changes) {
  const kept = Object.entries({ ...view(), ...changes }).filter(([, value]) => value);
  return `?${new URLSearchParams(kept)}`.replace(/%3A|%2F/g, decodeURIComponent);
}

function visit(address, replace) {
  history[replace ? 'replaceState' : 'pushState'](null, '', address);
  dispatchEvent(new PopStateEvent('popstate'));
}

export const go = (changes, replace = false) => visit(addressOf(changes), replace);

export const link = (changes, attributes, ...text) =>
  html('a', { href: addressOf(changes), ...attributes }, text);

export const objectView = (kind, workspace, name) => ({ object: `${kind}/${workspace}/${name}` });

export const searchView = (q) => ({ q, after: '', object: '' });

/** An object's name, which opens its runs, above its kind and workspace. */
export const objectLink = ({ kind, workspace, name }) => [
  link(objectView(kind, workspace, name), { class: 'name' }, name),
  html('div', { class: 'muted' }, kind, ' in ', html('bdi', {}, workspace)),
];

addEventListener('click', (event) => {
  const address = event.target.closest('a[href^="?"]')?.getAttribute('href');
  if (!address || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  visit(address, false);
});
