// Keeps one part of the page fresh. Each waits only for itself, so a slow one freezes no other.
import { byId } from './dom.js';
import { view } from './view.js';

const PATIENCE_MILLIS = 20_000;
const LATE_SECONDS = 5;

async function get(route, query, signal) {
  const response = await fetch(`api/${route}?${query}`, { signal, redirect: 'manual' })
    .catch(() => { throw new Error('the operator does not answer'); });
  if (response.type === 'opaqueredirect' || response.status === 401) {
    throw new Error('you are signed out; reload the page');
  }
  if (response.ok) return response.json();
  const told = response.headers.get('content-type')?.startsWith('text/plain');
  const text = told ? (await response.text()).trim() : `the server answered ${response.status}`;
  throw Object.assign(new Error(text), { final: [400, 404].includes(response.status) });
}

/**
 * `ask` turns the view into the route's parameters, or into nothing while the part is not shown.
 * `draw` gets the answer, or else why there is none. What was drawn is dimmed once it is not fresh.
 */
export function feed(route, elements, ask, draw, everySeconds = 2) {
  const state = { answer: undefined, problem: '', at: undefined };
  let asked;
  let answered;
  let request;
  let timer;

  const queryNow = () => {
    const parameters = ask(view());
    return parameters && String(new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)));
  };

  async function refresh() {
    clearTimeout(timer);
    request?.abort();
    const own = request = new AbortController();
    asked = queryNow();
    if (asked !== undefined) {
      const signal = AbortSignal.any([own.signal, AbortSignal.timeout(PATIENCE_MILLIS)]);
      const result = await get(route, asked, signal).then(
        (answer) => ({ answer, problem: '', at: performance.now() }),
        // An earlier answer stays in sight, unless it is to another question or has been overruled.
        ({ message, final }) => ({ problem: message, ...(final || answered !== asked) && { answer: undefined } }));
      if (own.signal.aborted) return;
      Object.assign(state, result);
      answered = asked;
    }
    timer = setTimeout(repeat, 1000 * (state.problem ? 2 : everySeconds));
    redraw();
  }

  function repeat() {
    if (document.hidden || byId('paused').checked) timer = setTimeout(repeat, 250);
    else refresh();
  }

  function redraw() {
    const current = asked !== undefined && answered === asked;
    draw(current ? state.answer : undefined, current ? state.problem : '');
    dim();
  }

  const age = () => (state.at === undefined ? undefined : (performance.now() - state.at) / 1000);
  const isStale = () => byId('paused').checked || state.problem !== '' || age() > everySeconds + LATE_SECONDS;
  const dim = () => elements.forEach((id) =>
    byId(id).classList.toggle('stale', state.answer !== undefined && isStale()));

  function follow() {
    if (queryNow() !== asked) refresh();
    redraw();
  }

  addEventListener('popstate', follow);
  byId('paused').addEventListener('change', dim);
  setInterval(dim, 1000);
  queueMicrotask(() => { refresh(); redraw(); });
  return { state, age, isStale, follow };
}
