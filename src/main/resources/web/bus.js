// The event bus in three columns: who sends, the addresses, who consumes.
import { count, note, svg, time } from './dom.js';

const WIDTH = 1240;
const ROW = 34;
const BOX = 26;
const VERTICLE = 190;
const ADDRESS = 560;
const LEFT = (WIDTH - ADDRESS) / 2;

export function busPicture(addresses) {
  if (!addresses.length) return note('Nothing uses the event bus yet.');
  const distinct = (side) => [...new Set(addresses.flatMap((address) => address[side]))];
  const senders = distinct('senders');
  const consumers = distinct('consumers');
  const height = ROW * Math.max(addresses.length, senders.length, consumers.length);
  const level = (column, item) => (column.indexOf(item) + 0.5) * height / column.length;

  const flows = addresses.flatMap((address) => {
    const y = level(addresses, address);
    const busy = address.perSecond > 0 ? 'busy' : '';
    return [
      ...address.senders.map((name) => curve(VERTICLE, level(senders, name), LEFT, y, busy)),
      ...address.consumers.map((name) =>
        curve(LEFT + ADDRESS, y, WIDTH - VERTICLE, level(consumers, name), busy)),
      addressBox(address, y, busy),
    ];
  });
  return svg('svg', { viewBox: `0 0 ${WIDTH} ${height}` }, flows,
    senders.map((name) => verticleBox(name, 0, level(senders, name))),
    consumers.map((name) => verticleBox(name, WIDTH - VERTICLE, level(consumers, name))));
}

function curve(x1, y1, x2, y2, style) {
  const middle = (x1 + x2) / 2;
  const arrowhead = 'm-6 -4l6 4l-6 4';
  return svg('path',
    { class: style, d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${x2} ${y2}${arrowhead}` });
}

const box = (x, y, width, style) =>
  svg('rect', { class: style, x, y: y - BOX / 2, width, height: BOX, rx: 6 });

const verticleBox = (name, x, y) => svg('g', {}, box(x, y, VERTICLE, 'verticle'),
  svg('text', { x: x + VERTICLE / 2, y, 'text-anchor': 'middle' }, name));

function addressBox(flow, y, busy) {
  const figures = [
    `${count(flow.perSecond)}/s`,
    `backlog ${count(flow.backlog)}`,
    flow.replySeconds !== undefined && `reply ${time(flow.replySeconds)}`,
    flow.failures && `${count(flow.failures)} failed`,
  ].filter(Boolean).join(' · ');
  const route = `From ${flow.senders.join(', ') || 'nobody'} to ${flow.consumers.join(', ') || 'nobody'}`;
  return svg('g', {}, svg('title', {}, `${route}; ${count(flow.messages)} messages in all`),
    box(LEFT, y, ADDRESS, `address ${busy}`),
    svg('text', { x: LEFT + 10, y }, flow.address),
    svg('text',
      { x: LEFT + ADDRESS - 10, y, 'text-anchor': 'end', class: flow.backlog ? 'waiting' : 'muted' },
      figures));
}
