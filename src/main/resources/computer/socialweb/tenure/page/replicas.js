// Who serves which share of the workspaces, and what is left out of the picture because nobody does.
import { html, table, time, warning } from './dom.js';
import { link } from './view.js';

const problemsOf = ({ notReady }) => [...new Set(Object.values(notReady))];
const isWell = (replica) => !replica.silent && !problemsOf(replica).length;

export const shortName = (name) => name.replace('tenure-replica-', '');

/** The controllers that shard and whose workspaces are not all held. */
function unserved(replicas) {
  const shares = replicas.flatMap(({ member }) => Object.entries(member.shares));
  const held = (controller) => shares.reduce((sum, [name, part]) => sum + (name === controller ? part : 0), 0);
  return [...new Set(shares.map(([name]) => name))].filter((controller) => held(controller) < 1);
}

/** A few words for the state of them all, and their style. Only `settled` means that all is seen. */
export function summary({ replicas, hostMissing }) {
  const well = replicas.filter(isWell).length;
  if (!well) return ['Not ready', 'failing'];
  if (well < replicas.length) return [`${well} of ${replicas.length} replicas ready`, 'waiting'];
  return hostMissing || unserved(replicas).length ? ['Partly served', 'waiting'] : ['Ready', 'settled'];
}

export function replicaWarnings({ replicas, hostMissing }) {
  const unwell = replicas.filter((replica) => !isWell(replica)).map((replica) => {
    const who = replicas.length > 1 ? `The replica on ${replica.member.place}` : 'Tenure';
    return replica.silent
      ? warning(html('b', {}, `${who} gives no answer, so its objects may be missing: `), replica.silent)
      : warning(html('b', {}, `${who} is not ready: `), problemsOf(replica).slice(0, 3).join('; '));
  });
  const gaps = unwell.length ? [] : unserved(replicas);
  return [
    unwell,
    hostMissing && warning(html('b', {}, 'No replica runs the host-bound controllers, '), 'so their objects are missing here.'),
    gaps.length > 0 && warning(html('b', {}, 'Some workspaces are served by no replica: '), gaps.join(', ')),
  ];
}

export function replicaList(replicas) {
  const share = ([controller, part]) => html('span', { class: 'share', 'data-key': controller },
    html('i', { style: `width: ${100 * part}%` }), `${controller} ${Math.round(100 * part)}%`);
  return table('replicas', ['Replica', 'State', 'Serves', '#Event-loop lag'], replicas.map((replica, i) => {
    const { member, silent, loopLagSeconds } = replica;
    const [state, style] = silent ? ['no answer', 'unknown'] : isWell(replica) ? ['ready', 'settled'] : ['not ready', 'failing'];
    return [
      member.name,
      [
        link({ replica: member.name, after: '' }, { class: 'name', title: 'Show only this replica' }, member.place),
        html('div', { class: 'muted' }, shortName(member.name), i === 0 && replicas.length > 1 && ', which serves this page'),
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
