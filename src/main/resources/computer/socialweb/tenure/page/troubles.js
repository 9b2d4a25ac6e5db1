// The objects that fail or wait, with the filters that narrow them down.
import { count, html, nextRun, note, roughly, secondsSince, table, tag } from './dom.js';
import { summary } from './replicas.js';
import { link, objectLink, view } from './view.js';

const FILTERS = ['state', 'kind', 'reason', 'workspace'];
const CHIPS = 5;

export function troubleList(overview) {
  const { troubles } = overview;
  const { failing, waiting, matching, left, rows } = troubles;
  const { q, after } = view();
  const filtered = q || FILTERS.some((filter) => view()[filter]);
  if (!(failing + waiting) && !filtered) return calm(overview);
  const first = matching - left + 1;
  return [
    html('div', { class: 'chips' }, FILTERS.map((filter) => chips(filter, troubles))),
    rows.length > 0 && html('div', { class: 'scrolls', 'data-key': `page ${after}` },
      table('objects', ['State', 'Object', 'Why', '#For', '#Next run'], rows.map(row))),
    html('p', { class: 'muted pager' },
      html('span', {},
        rows.length < matching && rows.length > 0 && `${count(first)} to ${count(first + rows.length - 1)} of `,
        filtered ? `${count(matching)} that match, among ` : '', `${count(failing + waiting)} in all`),
      after ? link({ after: '' }, { 'data-key': 'first' }, 'First page') : '',
      left > rows.length && rows.length > 0 && link({ after: rows.at(-1).cursor }, { 'data-key': 'next' }, 'Next page')),
  ];
}

/** An empty list is good news only if every workspace has been looked at. */
function calm(overview) {
  const queued = overview.controllers.reduce((sum, each) => sum + each.queued, 0);
  if (summary(overview)[1] !== 'settled') return note('Not known, until the warning above has gone.');
  return note(queued ? `None so far; ${count(queued)} queued for a run.` : 'Nothing is failing or waiting.');
}

function chips(filter, { facets }) {
  const chosen = view()[filter];
  const values = Object.entries(facets[filter] ?? {}).sort(([, one], [, other]) => other - one);
  const chip = (value, attributes, changed, ...more) => link({ [filter]: changed, after: '' },
    { class: `chip ${filter === 'state' ? value : ''}`, 'data-key': `${filter} ${value}`, ...attributes }, value, more);
  if (chosen) return chip(chosen, { 'aria-current': true, title: `Any ${filter}` }, '', html('b', {}, '×'));
  // A filter that would leave everything in is of no use.
  return (values.length > 1 || filter === 'state') && values.slice(0, CHIPS)
    .map(([value, n]) => chip(value, { title: `Only this ${filter}` }, value, html('b', {}, count(n))));
}

const row = (object) => [
  [object.controller, object.workspace, object.name].join(' '),
  tag(object.state),
  objectLink(object),
  [html('bdi', {}, object.reason), object.lastKnown && html('span', { class: 'tag unknown' }, 'last known')],
  roughly(secondsSince(object.since)),
  object.lastKnown ? 'not known' : nextRun(object),
];
