// Draws the overview, and says how far it can be trusted.
import { drawBus } from './bus.js';
import { bars, byId, count, html, note, roughly, setClock, show, table, time, warning } from './dom.js';
import './explain.js';
import { feed } from './feed.js';
import { showWaiting } from './pools.js';
import { replicaList, replicaWarnings, shortName, summary } from './replicas.js';
import './search.js';
import { troubleList } from './troubles.js';
import { link, searchView, view } from './view.js';

const PARTS = ['troubles', 'busiest', 'bus', 'wires', 'controllers', 'replicas'];

let drawn;

function draw(answer, problem) {
  if (answer) {
    if (answer !== drawn) setClock(answer.at);
    drawn = answer;
    show(byId('troubles'), troubleList(answer));
    show(byId('busiest'), busiestList(answer.busiest));
    show(byId('controllers'), controllerList(answer.controllers));
    show(byId('replicas'), replicaList(answer.replicas));
    drawBus(answer);
    showWaiting(answer.waitingLeases);
  } else if (problem) {
    drawn = undefined;
    PARTS.forEach((id) => show(byId(id), !['bus', 'wires'].includes(id) && note('Not loaded.')));
  }
  drawStatus();
}

function verdict() {
  if (byId('paused').checked) return ['Paused', 'unknown'];
  if (overview.isStale()) return ['No answer', 'failing'];
  if (!drawn) return ['Loading', 'unknown'];
  return summary(drawn);
}

function drawStatus() {
  const [text, style] = verdict();
  const age = overview.age();
  byId('status').className = `tag ${style}`;
  show(byId('status'), text);
  show(byId('age'), age !== undefined && (overview.isStale() ? `the data is ${roughly(age)} old` : 'live'));
  const failing = drawn?.troubles.failing;
  document.title = `${style !== 'settled' ? `${text} · ` : failing ? `${count(failing)} failing · ` : ''}Tenure`;
  const { replica } = view();
  show(byId('warnings'),
    overview.state.problem && warning(html('b', {}, 'No fresh data: '), overview.state.problem),
    drawn ? replicaWarnings(drawn) : '',
    replica ? html('p', { class: 'notice' }, `Showing only the replica ${shortName(replica)}. `,
      link({ replica: '' }, {}, 'Show all')) : '');
}

function busiestList(busiest) {
  if (!busiest.length) return note('Nothing has run.');
  return table('busiest', ['Workspace', '#Runs', '#Time'], busiest.map(({ workspace, runs, ranSeconds }) =>
    [workspace, link(searchView(workspace), {}, workspace), count(runs), time(ranSeconds)]));
}

function controllerList(controllers) {
  if (!controllers.length) return note('No controller runs.');
  return table('controllers',
    ['Controller', '#Running', '#Queued', '#Runs', '#Failed', 'Queue depth', 'Mean wait', 'Mean run'],
    controllers.map(({ name, running, workers, queued, trend }) => {
      const sum = (field) => trend.reduce((total, slice) => total + slice[field], 0);
      const means = (field) => trend.map((slice) => (slice.runs ? slice[field] / slice.runs : 0));
      return [
        name, name, `${running} / ${workers}`, count(queued), count(sum('runs')),
        html('span', { class: sum('failures') ? 'failing' : '' }, count(sum('failures'))),
        withPeak(trend.map((slice) => slice.queued), count),
        withPeak(means('waitedSeconds'), time),
        withPeak(means('ranSeconds'), time),
      ];
    }));
}

function withPeak(values, format) {
  const peak = Math.max(...values);
  return html('div', { class: 'trend muted' }, bars(values), html('span', {}, peak ? `peak ${format(peak)}` : 'idle'));
}

const overview = feed('overview', PARTS,
  ({ q, state, kind, reason, workspace, after, replica }) => ({ q, state, kind, reason, workspace, after, replica }),
  draw);
byId('paused').addEventListener('change', drawStatus);
setInterval(drawStatus, 1000);
