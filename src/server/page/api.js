// @ts-check
// Talking to the server.

export class Refusal extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} token */
export const signIn = (token) => localStorage.setItem("token", token.trim());

/** @param {string} path @param {RequestInit} [init] */
export async function request(path, init = {}) {
  const authorization = `Bearer ${localStorage.getItem("token") ?? ""}`;
  const response = await fetch(path, { ...init, headers: { authorization, "content-type": "application/json", ...init.headers } });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

/** @param {string} path @returns {Promise<any>} */
export const get = async (path) => (await request(path)).json();

/** @param {string} method @param {string} path @param {unknown} [body] @returns {Promise<any>} */
export async function send(method, path, body) {
  const response = await request(path, { method, body: JSON.stringify(body) });
  return response.status === 204 ? null : response.json();
}

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Calls `refresh` now, and again after each `pause` until the person leaves the view. Only the first call's error is thrown.
 * @param {AbortSignal} left @param {() => Promise<void>} refresh @param {() => Promise<unknown>} [pause]
 */
export async function live(left, refresh, pause = () => sleep(2000)) {
  await refresh();
  const trouble = /** @type {HTMLElement} */ (document.getElementById("trouble"));
  (async () => {
    while (!left.aborted) {
      try {
        await pause();
        // A hidden tab gets no frames, so it asks for nothing.
        await new Promise(requestAnimationFrame);
        if (!left.aborted) await refresh();
        trouble.hidden = true;
      } catch (error) {
        trouble.textContent = error instanceof Refusal ? error.message : "The server cannot be reached. Trying again…";
        trouble.hidden = left.aborted;
        await sleep(2000);
      }
    }
  })();
}
