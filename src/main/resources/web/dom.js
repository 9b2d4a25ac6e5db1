// Building blocks. Data reaches the page only as text nodes and attribute values, never as markup.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children.flat());
  return node;
}

export const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const note = (text) => html('p', { class: 'muted' }, text);
export const words = (constant) => constant.toLowerCase().replace('_', ' ');
export const tag = (state) => html('span', { class: `tag ${words(state)}` }, words(state));

/** A heading that starts with # is that of a column of numbers. */
export function table(headings, rows) {
  const align = (column) => ({ class: headings[column].startsWith('#') ? 'number' : '' });
  const heads = headings.map((heading, i) => html('th', align(i), heading.replace('#', '')));
  const body = rows.map((row) => html('tr', {}, row.map((cell, i) => html('td', align(i), cell))));
  return html('table', {}, html('thead', {}, html('tr', {}, heads)), html('tbody', {}, body));
}

/** Changes only what differs, so that focus, hover and selection outlast a refresh. */
export function show(parent, ...wanted) {
  wanted.flat().forEach((node, i) => {
    const present = parent.childNodes[i];
    if (!present) {
      parent.append(node);
    } else if (present.nodeName !== node.nodeName || node.nodeType === Node.TEXT_NODE) {
      if (!present.isEqualNode(node)) present.replaceWith(node);
    } else if (!present.isEqualNode(node)) {
      present.getAttributeNames().filter((name) => !node.hasAttribute(name))
        .forEach((name) => present.removeAttribute(name));
      for (const { name, value } of node.attributes) {
        // The content security policy allows styles only through the object model.
        if (name === 'style') present.style.cssText = value;
        else present.setAttribute(name, value);
      }
      show(present, [...node.childNodes]);
    }
  });
  while (parent.childNodes.length > wanted.flat().length) parent.lastChild.remove();
}

export async function get(route, parameters = {}) {
  const url = `api/${route}?${new URLSearchParams(parameters)}`;
  const response = await fetch(url, { signal: AbortSignal.timeout(30_000) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const count = (value) => value.toLocaleString('en', {
  maximumFractionDigits: 1,
  notation: value < 1e6 ? 'standard' : value < 1e15 ? 'compact' : 'scientific',
});

export function time(seconds) {
  const units = [[86400, 'd'], [3600, 'h'], [60, 'min'], [1, 's']];
  const [size, unit] = units.find(([least]) => seconds >= least) ?? [0.001, 'ms'];
  return `${(seconds / size).toFixed(seconds / size < 10 ? 1 : 0)} ${unit}`;
}

export function nextRun({ nextAt }) {
  if (!nextAt) return 'on a change';
  const seconds = (Date.parse(nextAt) - Date.now()) / 1000;
  return seconds > 0 ? `in ${time(seconds)}` : 'now';
}
