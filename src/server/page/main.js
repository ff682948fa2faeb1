// @ts-check
// Which view the address names.

import { Refusal, signIn } from "./api.js";
import { field, form, h, redraw } from "./dom.js";
import { editor } from "./editor.js";
import { events, handbook, runs } from "./lists.js";
import { playbook } from "./playbook.js";
import { run } from "./run.js";

/** @type {[RegExp, (left: AbortSignal, id: string) => Promise<HTMLElement>][]} */
const VIEWS = [
  [/^#\/playbooks\/([^/]+)\/edit$/, editor],
  [/^#\/playbooks\/([^/]+)$/, playbook],
  [/^#\/new$/, editor],
  [/^#\/runs\/([^/]+)$/, run],
  [/^#\/runs$/, runs],
  [/^#\/events$/, events],
];

function door() {
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const note = "Open the link that the server printed, or give the value of PLAYBOOKS_TOKEN.";
  const enter = () => (signIn(token.value), redraw());
  return h("div.narrow", h("h1", "Sign in"), form(field("Token", token, note), [["Sign in", "primary", enter]]));
}

let current = new AbortController();

async function show() {
  if (location.hash.startsWith("#token=")) {
    signIn(location.hash.slice("#token=".length));
    history.replaceState(null, "", "#/");
  }
  current.abort();
  current = new AbortController();
  const left = current.signal;
  const [pattern, view] = VIEWS.find(([pattern]) => pattern.test(location.hash)) ?? [/^/, handbook];
  let content;
  try {
    content = await view(left, decodeURIComponent(pattern.exec(location.hash)?.[1] ?? ""));
  } catch (error) {
    const isStranger = error instanceof Refusal && error.status === 401;
    content = isStranger ? door() : h("p.fault", /** @type {Error} */ (error).message);
  }
  if (left.aborted) return;
  document.querySelector("main")?.replaceChildren(content);
  document.title = `${content.querySelector("h1")?.textContent ?? "Error"} · Playbooks`;
  const section = /^#\/(runs|events)/.exec(location.hash)?.[0] ?? "#/playbooks";
  for (const link of document.querySelectorAll("a")) link.ariaCurrent = link.matches("nav a") && link.hash === section ? "page" : null;
  scrollTo(0, 0);
}

addEventListener("hashchange", show);
show();
