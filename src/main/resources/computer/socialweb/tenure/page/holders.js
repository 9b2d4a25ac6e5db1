// Who has a value, as the pools and the search both say it.
import { html } from './dom.js';
import { link, objectView } from './view.js';

const KINDS = { subnet: 'SubnetLease', port: 'PortLease' };

/** The view of a holder's lease; undefined for an exclusion or a host-side lease. */
export const leaseView = (kind, { workspace, lease }) =>
  (lease ? objectView(KINDS[kind], workspace, lease) : undefined);

/** Each field stands in an element of its own, so that no tenant's text can pass for another field. */
export function holderFields(kind, holder) {
  const { workspace, lease, cluster, purpose, unverified } = holder;
  const field = (label, value) => html('span', { class: 'field' }, html('span', { class: 'muted' }, label), value);
  const text = (value) => html('bdi', {}, value);
  return workspace ? [
    field('lease ', lease ? link(leaseView(kind, holder), { class: 'name' }, lease) : 'host-side'),
    field(unverified ? 'in unverified ' : 'in ', text(workspace)),
    cluster ? field('cluster ', text(cluster)) : '',
    purpose && purpose !== lease ? field('for ', html('q', {}, text(purpose))) : '',
  ] : [];
}
