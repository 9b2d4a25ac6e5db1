// Building blocks. Data reaches the page only as text nodes and attribute values, never as markup.

export const byId = (id) => document.getElementById(id);

/** Spells out what could break a line or turn its direction, as the commands do. */
export const plain = (text) => String(text).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
  (found) => `\\u${found.codePointAt(0).toString(16).padStart(4, '0')}`);

/** Lists are flattened, and false stands for nothing, so that a child may have a condition. */
const nodes = (children) => children.flat(Infinity).filter((child) => child !== false && child !== '')
  .map((child) => (child instanceof Node ? child : new Text(plain(child))));

function set(node, name, value) {
  // The content security policy allows styles only through the object model.
  if (name === 'style') node.style.cssText = value;
  else node.setAttribute(name, value);
}

function fill(node, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => set(node, name, plain(value)));
  node.append(...nodes(children));
  return node;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const note = (...text) => html('p', { class: 'muted' }, text);
export const warning = (...text) => html('p', { class: 'warning' }, text);
export const words = (constant) => constant.toLowerCase().replace('_', ' ');
export const tag = (state) => html('span', { class: `tag ${words(state)}` }, words(state));

/**
 * A heading that starts with # is that of a column of numbers. Each row is its key, then its cells.
 * Where there is no room for columns, a cell shows its heading before it.
 */
export function table(style, headings, rows) {
  const cell = (name, column, content) => html(name, {
    class: headings[column].startsWith('#') ? 'number' : '',
    'data-label': headings[column].replace('#', ''),
  }, content);
  return html('table', { class: style, 'data-key': style },
    html('thead', {}, html('tr', {}, headings.map((text, i) => cell('th', i, text.replace('#', ''))))),
    html('tbody', {}, rows.map(([key, ...cells]) =>
      html('tr', { 'data-key': key }, cells.map((content, i) => cell('td', i, content))))));
}

/** A bar for each slice of time, the newest on the right. */
export function bars(values) {
  const peak = Math.max(...values);
  const d = values.map((value, i) =>
    (value ? `M${3 * i} 20v${-Math.max(1, 20 * value / peak)}h2.4V20z` : '')).join('');
  return svg('svg', {
    class: 'bars', viewBox: `0 0 ${3 * values.length} 20`, preserveAspectRatio: 'none', 'aria-hidden': true,
  }, svg('path', { d }));
}

/** Siblings are told apart by their data-key, and those without one by their order. */
function keyed(siblings) {
  const seen = new Map();
  return new Map([...siblings].map((node) => {
    const key = `${node.nodeName} ${node.dataset?.key ?? ''}`;
    seen.set(key, (seen.get(key) ?? 0) + 1);
    return [`${key} ${seen.get(key)}`, node];
  }));
}

function update(present, wanted) {
  if (present.isEqualNode(wanted)) return;
  if (present.nodeType === Node.TEXT_NODE) {
    present.data = wanted.data;
    return;
  }
  present.getAttributeNames().filter((name) => !wanted.hasAttribute(name))
    .forEach((name) => present.removeAttribute(name));
  for (const { name, value } of wanted.attributes) set(present, name, value);
  show(present, [...wanted.childNodes]);
}

/** Changes only what differs, so that focus, hover and selection stay with what they were on. */
export function show(parent, ...children) {
  const present = keyed(parent.childNodes);
  const next = [...keyed(nodes(children))].map(([key, wanted]) => {
    const kept = present.get(key);
    present.delete(key);
    if (kept) update(kept, wanted);
    return kept ?? wanted;
  });
  present.forEach((gone) => gone.remove());
  // A node that is moved loses the focus, so the others move around the one that has it.
  let following = null;
  for (const node of next.reverse()) {
    const placed = node.parentNode === parent && node.nextSibling === following;
    if (!placed && !node.contains(document.activeElement)) parent.insertBefore(node, following);
    following = node;
  }
}

export const count = (value) => value.toLocaleString('en', {
  maximumFractionDigits: value < 1 ? 2 : 1,
  notation: value < 1e6 ? 'standard' : value < 1e15 ? 'compact' : 'scientific',
});

const UNITS = [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's']];

export function time(seconds) {
  if (seconds < 0.0001) return '<0.1\u00a0ms';
  const [size, unit] = UNITS.find(([least]) => seconds >= least) ?? [0.001, 'ms'];
  return `${(seconds / size).toFixed(seconds / size < 10 ? 1 : 0)}\u00a0${unit}`;
}

/** A time in whole units, for what people read at a glance. */
export function roughly(seconds) {
  const [size, unit] = UNITS.find(([least]) => seconds >= 2 * least) ?? [1, 's'];
  return `${Math.floor(Math.max(0, seconds) / size)}\u00a0${unit}`;
}

export const date = (instant) => new Date(instant).toLocaleString();

/** The operator's times are held against its own clock, which need not agree with the browser's. */
let skew = 0;
export const setClock = (instant) => { skew = Date.parse(instant) - Date.now(); };
export const secondsSince = (instant) => (Date.now() + skew - Date.parse(instant)) / 1000;

export function nextRun({ nextAt }) {
  if (!nextAt) return 'on a change';
  return secondsSince(nextAt) < -1 ? `in ${roughly(-secondsSince(nextAt))}` : 'now';
}
