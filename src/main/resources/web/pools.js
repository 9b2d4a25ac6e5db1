// A map of each pool. A cell shows its holders on hover or focus, and zooms in or explains on click.
import { byId, count, get, html, note, show, words } from './dom.js';
import { explain } from './explain.js';

const COLUMNS = 32;
const MOVES = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -COLUMNS, ArrowDown: COLUMNS };
const KINDS = { subnet: 'SubnetLease', port: 'PortLease' };

const zooms = new Map();
const cursors = new Map();
let pools = [];
let latest = 0;

const idOf = (pool) => `${pool.kind}/${pool.name}`;

export async function refreshPools() {
  const asked = ++latest;
  try {
    const answer = await get('maps', [...zooms].map(([id, path]) => [id, path.join('.')]));
    if (asked !== latest) return;
    pools = answer;
    draw();
  } catch (failure) {
    show(byId('pools'), note(failure.message));
  }
}

function draw() {
  show(byId('pools'), pools.length ? pools.map(card) : note('No lease controller runs here.'));
}

function card(pool, index) {
  const { use, cells } = pool;
  const cursor = Math.min(cursors.get(idOf(pool)) ?? 0, cells.length - 1);
  const others = ['cooling', 'excluded'].filter((state) => use[state] > 0)
    .map((state) => `, ${count(use[state])} ${state}`).join('');
  return html('article', { 'data-pool': index },
    html('h3', {}, pool.name, html('small', {}, `${pool.kind}s ${pool.range}`)),
    html('p', {}, `${count(use.held)} of ${count(use.size)} held${others} `,
      pool.waiting ? html('span', { class: 'tag waiting' }, `${count(pool.waiting)} waiting`) : ''),
    html('div', { class: 'map', role: 'group', 'aria-label': `Map of ${idOf(pool)}` },
      cells.map((cell, i) => square(cell, i, i === cursor))),
    zooms.has(idOf(pool))
      ? html('p', {}, `Showing ${pool.showing}. `, html('button', { class: 'link' }, 'Zoom out'))
      : []);
}

function square(cell, index, current) {
  const bars = ['held', 'cooling', 'excluded'].filter((state) => cell.shares?.[state] > 0)
    .map((state) => {
      const bar = html('i', { class: state });
      bar.style.height = `${cell.shares[state] * 100}%`;
      return bar;
    });
  return html('button',
    { 'data-cell': index, tabindex: current ? 0 : -1, 'aria-label': describe(cell) }, bars);
}

function describe({ range, spans, holders, divides }) {
  if (!spans) return `${range} free`;
  const lines = holders.map(({ value, state, workspace, lease, cluster, purpose }) => [
    `${value} ${words(state)}`, workspace, lease || (state === 'HELD' && 'host-side'),
    cluster && `cluster ${cluster}`, purpose && purpose !== lease && `for ${purpose}`,
  ].filter(Boolean).join(' · '));
  const more = spans > holders.length ? [`and ${count(spans - holders.length)} more`] : [];
  return [...lines, ...more, ...(divides ? [`Select to zoom into ${range}`] : [])].join('\n');
}

const poolAt = (node) => pools[node.closest('article').dataset.pool];

function tip({ target }) {
  const box = byId('tip');
  box.hidden = !target.dataset.cell;
  if (box.hidden) return;
  box.textContent = target.getAttribute('aria-label');
  box.style.left = '0';
  const { left, top, bottom } = target.getBoundingClientRect();
  const fits = bottom + box.offsetHeight + 16 < innerHeight;
  box.style.left = `${Math.max(0, Math.min(left, innerWidth - box.offsetWidth - 24))}px`;
  box.style.top = `${fits ? bottom + 8 : top - box.offsetHeight - 8}px`;
}

function hideTip() {
  byId('tip').hidden = true;
}

async function zoom(pool, change, map) {
  const path = change(zooms.get(idOf(pool)) ?? []);
  if (path.length) zooms.set(idOf(pool), path);
  else zooms.delete(idOf(pool));
  cursors.delete(idOf(pool));
  await refreshPools();
  document.activeElement.blur();
  map.firstChild?.focus();
}

function select({ target }) {
  if (target.tagName !== 'BUTTON') return;
  const pool = poolAt(target);
  const map = target.closest('article').querySelector('.map');
  const cell = pool.cells[target.dataset.cell];
  const holder = cell?.holders.find(({ lease }) => lease);
  if (!cell) zoom(pool, (path) => path.slice(0, -1), map);
  else if (cell.divides) zoom(pool, (path) => [...path, target.dataset.cell], map);
  else if (holder) explain({ kind: KINDS[pool.kind], workspace: holder.workspace, name: holder.lease });
}

/** A map is one stop for Tab; the arrow keys move inside it. */
function move(event) {
  const { target, key } = event;
  if (key === 'Escape') hideTip();
  const next = target.parentNode.children[Number(target.dataset.cell) + MOVES[key]];
  if (!next) return;
  event.preventDefault();
  cursors.set(idOf(poolAt(target)), Number(next.dataset.cell));
  target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
}

Object.entries({
  click: select, keydown: move, mouseover: tip, focusin: tip, mouseleave: hideTip, focusout: hideTip,
}).forEach(([type, listener]) => byId('pools').addEventListener(type, listener));
