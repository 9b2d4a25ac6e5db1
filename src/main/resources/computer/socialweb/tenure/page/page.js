// Draws the overview, and says how far it can be trusted.
import { drawBus } from './bus.js';
import { bars, byId, count, html, note, roughly, setClock, show, table, time, warning } from './dom.js';
import './explain.js';
import { feed } from './feed.js';
import { showWaiting } from './pools.js';
import './search.js';
import { troubleList } from './troubles.js';
import { link, searchView, view } from './view.js';

const PARTS = ['troubles', 'busiest', 'bus', 'wires', 'controllers', 'replicas'];

const problemsOf = ({ notReady }) => [...new Set(Object.values(notReady))];
const isWell = (replica) => !replica.silent && !problemsOf(replica).length;
const shortName = ({ name }) => name.replace('tenure-replica-', '');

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
  const well = drawn.replicas.filter(isWell).length;
  if (well === drawn.replicas.length) return ['Ready', 'settled'];
  return well ? [`${well} of ${drawn.replicas.length} replicas ready`, 'waiting'] : ['Not ready', 'failing'];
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
    (drawn?.replicas ?? []).filter((each) => !isWell(each)).map(replicaWarning),
    replica ? html('p', { class: 'notice' }, `Showing only the replica ${shortName({ name: replica })}. `,
      link({ replica: '' }, {}, 'Show all')) : '');
}

function replicaWarning(replica) {
  const who = drawn.replicas.length > 1 ? `The replica on ${replica.member.place}` : 'Tenure';
  return replica.silent
    ? warning(html('b', {}, `${who} gives no answer, so its objects may be missing: `), replica.silent)
    : warning(html('b', {}, `${who} is not ready: `), problemsOf(replica).slice(0, 3).join('; '));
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

function replicaList(replicas) {
  const share = ([controller, part]) => html('span', { class: 'share', 'data-key': controller },
    html('i', { style: `width: ${100 * part}%` }), `${controller} ${Math.round(100 * part)}%`);
  return table('replicas', ['Replica', 'State', 'Serves', '#Event-loop lag'], replicas.map((replica, i) => {
    const { member, silent, loopLagSeconds } = replica;
    const [state, style] = silent ? ['no answer', 'unknown'] : isWell(replica) ? ['ready', 'settled'] : ['not ready', 'failing'];
    return [
      member.name,
      [
        link({ replica: member.name, after: '' }, { class: 'name', title: 'Show only this replica' }, member.place),
        html('div', { class: 'muted' }, shortName(member), i === 0 && replicas.length > 1 && ', which serves this page'),
      ],
      html('span', { class: `tag ${style}` }, state),
      [
        Object.entries(member.shares).map(share),
        member.host && html('span', { class: 'share' }, html('i', { style: 'width: 100%' }), 'host-bound controllers'),
      ],
      silent ? '' : time(loopLagSeconds),
    ];
  }));
}

const overview = feed('overview', PARTS,
  ({ q, state, kind, reason, workspace, after, replica }) => ({ q, state, kind, reason, workspace, after, replica }),
  draw);
byId('paused').addEventListener('change', drawStatus);
setInterval(drawStatus, 1000);
