// The dialog with one object's last runs.
import { byId, get, html, nextRun, note, show, table, tag, time, words } from './dom.js';

let subject;

export function explain({ kind, workspace, name }) {
  subject = { kind, workspace, name };
  byId('explain-title').textContent = `${kind} ${name} in ${workspace}`;
  show(byId('explanation'), note('Loading'));
  byId('explain').showModal();
  refreshExplanation();
}

export async function refreshExplanation() {
  if (!byId('explain').open) return;
  const asked = subject;
  const content = await get('explain', asked)
    .then((all) => all.flatMap(describe), (failure) => note(failure.message));
  if (asked === subject) show(byId('explanation'), content);
}

function describe({ controller, state, queued, runs }) {
  return [
    html('p', {}, tag(state),
      ` Next run ${nextRun(runs[0])}. The ${controller} controller has ${queued} queued.`),
    table(['Ended', 'Woken by', '#Waited', '#Ran', 'Outcome', 'Detail'], runs.map((run) => [
      new Date(run.endedAt).toLocaleString(), run.cause, time(run.waitedSeconds),
      time(run.ranSeconds), words(run.result), run.detail,
    ])),
  ];
}
