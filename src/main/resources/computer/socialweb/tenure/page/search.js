// The search box, and what it finds in the pools and among the objects that are in no trouble.
import { byId, count, date, html, note, show, table, tag, warning } from './dom.js';
import { feed } from './feed.js';
import { holderFields } from './holders.js';
import { go, objectLink, searchView, view } from './view.js';

const TYPING_MILLIS = 250;
const box = byId('q');
let typing;
let shown;

/** The search whose text has proved to be an address or a port, and the kind of that. */
let value;

function draw(answer, problem) {
  const q = view().q?.trim();
  byId('results').hidden = !q;
  if (q && q !== shown && document.activeElement !== box) scrollTo({ top: 0 });
  shown = q;
  if (!q) show(byId('found'), note('Searching'));
  else if (answer) show(byId('found'), results(answer));
  else if (problem) show(byId('found'), warning(problem));
  const kind = answer?.ledgers.find((ledger) => ledger.value)?.kind;
  value = kind && { q, kind };
  past.follow();
}

function drawPast(answer, problem) {
  const why = problem || answer?.problem;
  show(byId('past'),
    why ? warning(`Its past holders are not known: ${why}`) : '',
    answer?.matching === 0 && !why && note('Nobody else has held it, as far back as the history goes.'),
    answer?.matching > 0 && part('Past holders', answer.holders.length, answer.matching,
      table('holders', ['Value', 'State', 'Holder', 'Pool', '#From', '#Until'], answer.holders.map((holder) => [
        holder.value + holder.until, html('b', {}, holder.value), tag('RELEASED'), holderFields(value.kind, holder),
        holder.pool, date(holder.since), date(holder.until),
      ]))));
}

const part = (title, shownHere, all, content) => html('div', { 'data-key': title },
  html('h3', {}, title, html('small', {}, shownHere < all ? `the first ${shownHere} of ${count(all)}` : count(all))),
  html('div', { class: 'scrolls' }, content));

function results({ ledgers, notLoaded, objects, matchingObjects, silent }) {
  const holders = ledgers.flatMap(({ kind, holders: found }) => found.map(({ pool, holder }) => [
    `${pool} ${holder.value} ${holder.state} ${holder.workspace}`,
    html('b', {}, holder.value), tag(holder.state), holderFields(kind, holder), pool, holder.since ? date(holder.since) : '',
  ]));
  const unheld = ledgers.filter(({ value, matching }) => value && !matching);
  const parts = [
    unheld.map(({ value, pool }) => html('p', {}, html('b', {}, value), pool ? ` is free in the pool ${pool}.` : ' is held by nobody, and not within a pool.')),
    holders.length > 0 && part('Holders', holders.length, ledgers.reduce((sum, each) => sum + each.matching, 0),
      table('holders', ['Value', 'State', 'Holder', 'Pool', '#Since'], holders)),
    objects.length > 0 && part('Objects in no trouble', objects.length, matchingObjects,
      table('objects', ['State', 'Object'], objects.map((object) =>
        [[object.controller, object.workspace, object.name].join(' '), tag(object.state), objectLink(object)]))),
  ].flat().filter(Boolean);
  return [
    Object.entries(notLoaded).map(([kind, why]) => warning(`Not loaded: the ${kind} pools. ${why}`)),
    silent.map((place) => warning(`The objects of the replica on ${place} are missing: it gives no answer.`)),
    parts.length ? parts : note('No holder matches, and no object that is in no trouble.'),
  ];
}

/** One search is one step back, however many keys it took. */
function search() {
  clearTimeout(typing);
  const q = box.value.trim();
  if (q !== (view().q ?? '')) go(searchView(q), Boolean(q && view().q));
}

function followAddress() {
  if (box.value.trim() !== (view().q ?? '')) box.value = view().q ?? '';
}

box.addEventListener('input', () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_MILLIS);
});
byId('search').addEventListener('submit', (event) => {
  event.preventDefault();
  search();
});
addEventListener('keydown', (event) => {
  if (event.key !== '/' || event.target === box || byId('explain').open) return;
  event.preventDefault();
  box.select();
});
addEventListener('popstate', followAddress);
followAddress();

// Each answer reads the whole history, so it is asked for seldom, and only of a value.
const past = feed('past', ['past'], ({ q }) => (value && value.q === q?.trim() ? { q } : undefined), drawPast, 30);
feed('search', ['found'], ({ q }) => (q?.trim() ? { q } : undefined), draw);
