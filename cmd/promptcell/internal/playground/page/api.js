// Returns a function that sends the latest call and hands on its answer. One call is in flight at a
// time, and an answer is dropped if a later call was asked for, so none can arrive out of order.
export function latestOnly(path, answered) {
  let waiting = null;
  let flight = null;
  const drain = async () => {
    while (waiting) {
      const call = waiting;
      waiting = null;
      flight = { controller: new AbortController(), started: performance.now(), stale: false };
      const answer = await post(path, call, flight.controller.signal);
      const { stale } = flight;
      flight = null;
      if (!stale) answered(answer, call);
    }
  };
  // A null call only cancels.
  return (call) => {
    waiting = call;
    if (!flight) return void drain();
    flight.stale = true;
    // Aborting costs a connection, so a quick call is left to finish.
    const { controller, started } = flight;
    setTimeout(() => controller.abort(), started + 150 - performance.now());
  };
}

async function post(path, call, signal) {
  try {
    const response = await fetch(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(call), signal });
    return response.ok ? await response.json() : { error: { message: await response.text() } };
  } catch {
    return { error: { kind: "no answer", message: "Is promptcell dev still running?" } };
  }
}

const next = (target, event) => new Promise((resolve) => target.addEventListener(event, resolve, { once: true }));

// Hands on each state of the workspace, and null while the server is away. A hidden tab lets go of
// its connection, since a browser allows only six to one server.
export async function follow(changed) {
  let version = "";
  let controller;
  document.addEventListener("visibilitychange", () => document.hidden && controller?.abort());
  for (;;) {
    if (document.hidden && version) await next(document, "visibilitychange");
    controller = new AbortController();
    const state = await fetch(`api/state?after=${version}`, { signal: controller.signal })
      .then((response) => response.json())
      .catch(() => null);
    if (!state && controller.signal.aborted) continue;
    version = state?.version ?? "";
    changed(state);
    if (!state) await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}
