// A map of each pool. The holders of the cell under the pointer or the focus stand below it.
import { byId, count, html, note, show, tag, warning, words } from './dom.js';
import { feed } from './feed.js';
import { holderFields, leaseView } from './holders.js';
import { go, link, searchView, view } from './view.js';

const COLUMNS = 32;
const MOVES = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS };

/** By pool, the range of the cell that was last pointed at. */
const cursors = new Map();
let pools = [];
let waiting = {};
let zoomed;

const idOf = (pool) => `${pool.kind}/${pool.name}`;
const cellsOf = (pool) => pool.strips.flatMap((strip) => strip.cells);
const poolAt = (node) => pools.find((pool) => idOf(pool) === node.closest('article').dataset.key);

/** Leases wait on whichever replica serves them, so the overview counts them. */
export function showWaiting(byPool) {
  waiting = byPool;
  pools.forEach((pool) => show(partOf(pool, '.use'), use(pool)));
}

const partOf = (pool, selector) => [...byId('pools').children]
  .find((article) => article.dataset.key === idOf(pool)).querySelector(selector);

function draw(answer, problem) {
  if (!answer && !problem) return;
  pools = answer?.pools ?? [];
  const notLoaded = Object.entries(answer?.notLoaded ?? {});
  show(byId('pools'),
    !answer && warning(`Not loaded: ${problem}`),
    notLoaded.map(([kind, why]) => warning(html('b', {}, `Not loaded: the ${kind} pools. `), why)),
    pools.map(card),
    answer && !pools.length && !notLoaded.length ? note('No lease controller runs.') : '');
  const pool = pools.find((each) => idOf(each) === zoomed);
  if (pool && document.activeElement === document.body) partOf(pool, '[tabindex="0"]').focus({ preventScroll: true });
  zoomed = undefined;
}

function card(pool) {
  const id = idOf(pool);
  const cells = cellsOf(pool);
  const stop = cells.find(({ range }) => range === cursors.get(id)) ?? cells[0];
  return html('article', { 'data-key': id },
    html('h3', {}, pool.name, html('small', {}, `${pool.kind}s ${pool.range}${pool.state === 'open' ? '' : `, ${pool.state}`}`)),
    html('p', { class: 'use' }, use(pool)),
    pool.out !== undefined && html('p', { class: 'zoom', 'data-key': 'zoom' },
      `Showing ${pool.strips[0].range}. `, link({ [id]: pool.out }, {}, 'Zoom out')),
    html('div', { role: 'group', 'aria-label': `Map of ${id}`, 'data-key': 'map' }, pool.strips.map((strip) => [
      pool.strips.length > 1 && html('small', {}, strip.range),
      html('div', { class: 'map' }, strip.cells.map((cell) => square(cell, cell === stop))),
    ])),
    html('div', { class: 'inspector', 'data-key': 'inspector' }, inspect(pool)));
}

function use(pool) {
  const others = ['cooling', 'excluded'].filter((state) => pool.use[state] > 0)
    .map((state) => `, ${count(pool.use[state])} ${state}`).join('');
  return [`${count(pool.use.held)} of ${count(pool.use.size)} held${others} `,
    waiting[idOf(pool)] > 0 && html('span', { class: 'tag waiting' }, `${count(waiting[idOf(pool)])} waiting`)];
}

function square({ range, shares, holders }, current) {
  const states = ['held', 'cooling', 'excluded'].filter((state) => shares?.[state] > 0);
  const summary = holders.map(({ state, workspace, lease }) => `${words(state)} ${workspace} ${lease}`);
  return html('button',
    { 'data-key': range, tabindex: current ? 0 : -1, 'aria-label': `${range} ${summary.join(', ') || 'free'}` },
    states.map((state) => html('i', { class: state, style: `height: ${shares[state] * 100}%` })));
}

function inspect(pool) {
  const cell = cellsOf(pool).find(({ range }) => range === cursors.get(idOf(pool)));
  if (!cell) return note('Point at a cell for its holders.');
  const { range, spans, holders, divides } = cell;
  const line = (value, state, ...rest) => html('p', { 'data-key': value }, html('b', {}, value), ' ', tag(state), rest);
  return [
    spans ? holders.map((holder) => line(holder.value, holder.state, holderFields(pool.kind, holder))) : line(range, 'FREE'),
    (divides || spans > holders.length) && note(
      spans > holders.length && [link(searchView(range), {}, `${count(spans - holders.length)} more`), '. '],
      divides && `Select the cell to zoom into ${range}.`),
  ];
}

function point({ target }) {
  if (!target.matches('.map button')) return;
  const pool = poolAt(target);
  cursors.set(idOf(pool), target.dataset.key);
  partOf(pool, '[tabindex="0"]').tabIndex = -1;
  target.tabIndex = 0;
  show(partOf(pool, '.inspector'), inspect(pool));
}

function select({ target }) {
  if (target.matches('.zoom a')) zoomed = idOf(poolAt(target));
  if (!target.matches('.map button')) return;
  const pool = poolAt(target);
  const cell = cellsOf(pool).find(({ range }) => range === target.dataset.key);
  const lease = cell.holders.map((holder) => leaseView(pool.kind, holder)).find(Boolean);
  if (cell.divides) zoomed = idOf(pool);
  go(cell.divides ? { [idOf(pool)]: cell.range } : lease ?? searchView(cell.range));
}

/** A map is one stop for Tab; the arrow keys move inside it. */
function move(event) {
  if (!event.target.matches('.map button')) return;
  const squares = [...event.target.closest('article').querySelectorAll('.map button')];
  const next = squares[squares.indexOf(event.target) + MOVES[event.key]];
  if (!next || event.altKey || event.metaKey) return;
  event.preventDefault();
  next.focus();
}

Object.entries({ click: select, keydown: move, mouseover: point, focusin: point })
  .forEach(([type, listener]) => byId('pools').addEventListener(type, listener));

feed('maps', ['pools'],
  () => Object.fromEntries(Object.entries(view()).filter(([name]) => name.includes('/'))), draw);
