// Calling the daemon.

const TIMEOUT_MS = 3000;

export class Refusal extends Error {}

export const motorPath = (motor) => `/motors/${encodeURIComponent(motor)}`;

export async function request(path, { method = "GET", body } = {}) {
  const options = { method, signal: AbortSignal.timeout(TIMEOUT_MS) };
  if (body) Object.assign(options, { body: JSON.stringify(body), headers: { "content-type": "application/json" } });
  // From the origin, because fetch refuses a base URL that has a password in it.
  const response = await fetch(`${location.origin}/api${path}`, options);
  if (!response.ok) throw new Refusal((await response.json()).error);
  return response;
}

export const json = async (path, options) => (await request(path, options)).json();

// Runs `task` again each time it has finished and `ms` have passed, but not while the page is hidden.
// Returns a function that runs it now. A failure is left to the connection banner.
export function poll(ms, task) {
  let timer;
  async function run() {
    clearTimeout(timer);
    if (!document.hidden) await task().catch((error) => console.debug(error));
    clearTimeout(timer);
    timer = setTimeout(run, ms);
  }
  document.addEventListener("visibilitychange", run);
  run();
  return run;
}

// A click handler that shows the daemon's refusal in `errorNode`.
export function action(errorNode, task) {
  return async () => {
    errorNode.textContent = "";
    try {
      await task();
    } catch (error) {
      errorNode.textContent = error instanceof Refusal ? error.message : "The daemon did not answer. Try again.";
    }
  };
}
