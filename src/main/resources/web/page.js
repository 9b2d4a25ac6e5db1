// Draws the overview, and refreshes each part of the page while it is in view.
import { busPicture } from './bus.js';
import { byId, count, get, html, nextRun, note, show, svg, table, tag, time, words } from './dom.js';
import { explain, refreshExplanation } from './explain.js';
import { refreshPools } from './pools.js';

const REFRESH_MILLIS = 2000;
const SLICES = 60;

function setStatus(text, state) {
  byId('status').className = `tag ${state}`;
  show(byId('status'), new Text(text));
  document.body.classList.toggle('stale', state === 'failing');
}

async function refreshOverview() {
  const overview = await get('overview').catch(() => null);
  if (!overview) return setStatus('No answer from the operator', 'failing');
  const { notReady, controllers } = overview;
  if (notReady.length) setStatus(`Not ready: ${notReady.join(', ')}`, 'waiting');
  else setStatus('Ready', 'settled');
  byId('lag').textContent = `event-loop lag ${time(overview.loopLagSeconds)}`;
  show(byId('ask').elements.kind,
    [...new Set(controllers.map(({ kind }) => kind))].map((kind) => html('option', {}, kind)));
  show(byId('troubles'), troubleList(overview));
  show(byId('busiest'), busiestList(overview.busiest));
  show(byId('bus'), busPicture(overview.addresses));
  show(byId('controllers'), controllerList(controllers));
}

function troubleList({ troubles, troubled }) {
  if (!troubled) return note('Nothing is failing or waiting.');
  const rows = troubles.map(({ kind, workspace, name, state, last }) => [
    tag(state),
    [
      html('button',
        { class: 'link', 'data-kind': kind, 'data-workspace': workspace, 'data-name': name }, name),
      html('small', {}, kind),
      html('div', { class: 'muted' }, workspace),
    ],
    last.detail || (last.result === 'SKIPPED' ? 'its workspace has no path yet' : words(last.result)),
    nextRun(last),
  ]);
  const more = troubled > troubles.length ? [note(`and ${count(troubled - troubles.length)} more`)] : [];
  return [table(['State', 'Object', 'Why', '#Next run'], rows), ...more];
}

function busiestList(busiest) {
  if (!busiest.length) return note('Nothing has run lately.');
  return table(['Workspace', '#Runs', '#Time'],
    busiest.map(({ workspace, runs, ranSeconds }) => [workspace, count(runs), time(ranSeconds)]));
}

function controllerList(controllers) {
  if (!controllers.length) return note('No controller runs on this replica.');
  const mean = (sum) => (slice) => (slice.runs ? slice[sum] / slice.runs : 0);
  return table(
    ['Controller', '#Running', '#Queued', '#Runs', '#Failed', 'Queue depth', 'Mean wait', 'Mean run'],
    controllers.map(({ name, running, workers, queued, runs, failures, trend }) => [
      name, `${running} / ${workers}`, count(queued), count(runs),
      html('span', { class: failures ? 'failing' : '' }, count(failures)),
      bars(trend.map((slice) => slice.queued), count),
      bars(trend.map(mean('waitedSeconds')), time),
      bars(trend.map(mean('ranSeconds')), time),
    ]));
}

/** A bar for each slice of time, the newest on the right. */
function bars(values, format) {
  const peak = Math.max(...values);
  const d = values.map((value, i) => {
    const x = 3 * (SLICES - values.length + i);
    return value ? `M${x} 22v${-Math.max(1, 22 * value / peak)}h2V22z` : '';
  }).join('');
  return html('div', { class: 'trend' },
    svg('svg', { width: 3 * SLICES, height: 23, 'aria-hidden': true }, svg('path', { d })),
    peak ? `peak ${format(peak)}` : 'idle');
}

byId('troubles').addEventListener('click', ({ target }) => {
  if (target.dataset.name) explain(target.dataset);
});

byId('ask').addEventListener('submit', (event) => {
  event.preventDefault();
  const { kind, workspace, object } = Object.fromEntries(new FormData(event.target));
  explain({ kind, workspace: workspace.trim(), name: object.trim() });
});

// Each part waits only for itself, so a slow allocator does not freeze the rest.
[refreshOverview, refreshPools, refreshExplanation].forEach(async function repeat(refresh) {
  try {
    if (!document.hidden && !byId('paused').checked) await refresh();
  } finally {
    setTimeout(() => repeat(refresh), REFRESH_MILLIS);
  }
});
