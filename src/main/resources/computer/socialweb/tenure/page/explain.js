// The dialog with one object's last runs. It is open while the address names an object.
import { byId, count, date, html, nextRun, note, show, table, tag, time, warning, words } from './dom.js';
import { feed } from './feed.js';
import { go, view } from './view.js';

const dialog = byId('explain');

function subjectOf({ object }) {
  const [kind, workspace, ...name] = object?.split('/') ?? [];
  return object ? { kind, workspace, name: name.join('/') } : undefined;
}

function draw(answer, problem) {
  const subject = subjectOf(view());
  if (!subject) return dialog.close();
  show(byId('explain-title'), subject.kind, ' ', html('bdi', {}, subject.name), ' in ', html('bdi', {}, subject.workspace));
  show(byId('explanation'),
    problem && warning(problem),
    answer ? answer.map(describe) : !problem && note('Loading'));
  if (!dialog.open) dialog.showModal();
}

function describe({ controller, state, reason, replica, lastKnown, queued, runs }) {
  return html('div', { 'data-key': controller },
    lastKnown && warning('This is the last that is known: its replica is not ready, and serves it no more.'),
    html('p', { class: 'verdict' }, tag(state), ' ', html('bdi', {}, reason)),
    note(`Next run ${nextRun(runs[0])}. The ${controller} controller has ${count(queued)} queued on ${replica}.`),
    table('runs', ['Ended', 'Woken by', '#Waited', '#Ran', 'Outcome', 'Left it'], runs.map((run) => [
      run.endedAt, date(run.endedAt), run.cause, time(run.waitedSeconds), time(run.ranSeconds), words(run.result),
      [
        tag(run.state), ' ', html('bdi', {}, run.detail),
        run.traceId && html('div', { class: 'muted' }, 'trace ', html('code', {}, run.traceId)),
      ],
    ])));
}

dialog.addEventListener('close', () => !dialog.open && view().object && go({ object: '' }));
dialog.addEventListener('click', ({ target }) => target === dialog && dialog.close());

feed('explain', ['explanation'], subjectOf, draw);
