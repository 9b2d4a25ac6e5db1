// The event bus in three columns: who sends, the addresses, who consumes.
import { bars, byId, count, html, note, show, svg, table, time } from './dom.js';

let flows = [];

const isBusy = ({ trend }) => trend.slice(-3).some(Boolean);

export function drawBus({ addresses, moreAddresses, replicas }) {
  flows = addresses;
  const verticles = (side) => html('div', { class: `verticles ${side}` },
    [...new Set(flows.flatMap((flow) => flow[side]))].map((name) => html('div', { 'data-key': name }, name)));
  show(byId('bus'), flows.length > 0 && [
    verticles('senders'),
    table('addresses',
      ['Address', 'Messages', '#Rate', '#Backlog', '#Peak', '#Reply p50', '#p90', '#p99', '#Failed'], flows.map(row)),
    verticles('consumers'),
  ]);
  show(byId('bus-notes'),
    !flows.length && note('Nothing uses the event bus yet.'),
    moreAddresses > 0 && note(`${count(moreAddresses)} quieter addresses are left out.`),
    !replicas[0].wholeBus && note("Only Tenure's own addresses are counted: the module path keeps the rest closed."));
  drawWires();
}

function row(flow) {
  const names = (side) => flow[side].join(', ') || 'nobody';
  const figure = (value, style) => html('span', { class: value ? style : 'muted' }, count(value));
  const reply = (i) => (flow.replies.percentiles.length ? time(flow.replies.percentiles[i]) : '');
  return [
    flow.address,
    [
      html('bdi', { class: flow.own ? '' : 'name' }, flow.address),
      html('div', { class: 'muted route' }, `from ${names('senders')} to ${names('consumers')}`),
    ],
    html('div', { class: 'trend' }, bars(flow.trend), figure(flow.messages, '')),
    [figure(flow.perSecond, ''), html('span', { class: 'muted' }, '/s')],
    figure(flow.backlog, 'waiting'),
    figure(flow.peakBacklog, ''),
    reply(0), reply(1), reply(2),
    figure(flow.failures, 'failing'),
  ];
}

/** Joins what the browser has laid out, so that no name's length can make anything overlap. */
function drawWires() {
  const origin = byId('wires').getBoundingClientRect();
  const edges = (selector) => new Map([...byId('bus').querySelectorAll(selector)].map((node) => {
    const { left, right, top, height } = node.getBoundingClientRect();
    return [node.dataset.key, { left: left - origin.left, right: right - origin.left, y: top + height / 2 - origin.top }];
  }));
  const [senders, rows, consumers] = ['.senders > *', 'tbody tr', '.consumers > *'].map(edges);
  const addresses = [...rows.values()];
  const wire = (from, to, flow) => {
    const middle = (from.right + to.left) / 2;
    return svg('path', {
      class: isBusy(flow) ? 'busy' : '',
      d: `M${from.right + 3} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.left - 3} ${to.y}m-5 -3l5 3l-5 3`,
    });
  };
  const wires = (flow) => {
    const address = addresses[flows.indexOf(flow)];
    return [
      flow.senders.filter((name) => senders.has(name)).map((name) => wire(senders.get(name), address, flow)),
      flow.consumers.filter((name) => consumers.has(name)).map((name) => wire(address, consumers.get(name), flow)),
    ];
  };
  show(byId('wires'), [...flows].sort((one, other) => isBusy(one) - isBusy(other)).map(wires));
}

new ResizeObserver(drawWires).observe(byId('bus'));
