// @ts-check
// The handbook, and the lists of runs and events.

import { get, live } from "./api.js";
import { badge, card, count, h, prose, region, to, when } from "./dom.js";

const [PAGE, MAX_LISTED, MAX_CARDS] = [50, 1000, 200];

/** @param {any} playbook */
export const standing = ({ archived, enabled, error }) => [
  archived ? badge("skipped", "archived") : !enabled && badge("skipped", "disabled"),
  error && badge("failed", "file has an error"),
];

/** @param {any[]} runs @param {boolean} [areNamed] */
export function runRows(runs, areNamed = true) {
  const row = (/** @type {any} */ { id, playbook, status, reason, cause, performer, created, until }) => {
    const note = until && areNamed ? ["goes on ", when(until)] : [reason ?? cause, performer && ` · ${performer}`];
    return h("a.row", to("runs", id), badge(status), h("span.grow", areNamed && h("b", playbook, " "), h("span.muted", note)), when(created));
  };
  return runs.length ? h("div.rows", runs.map(row)) : h("p.muted", "There are no runs yet.");
}

/** @param {any} playbook */
function tile(playbook) {
  const { id, name, description, triggers, next_runs } = playbook;
  const starts = h("ul.cues", triggers.map((/** @type {string} */ text) => h("li", prose(text))));
  const next = next_runs[0] && h("p.muted", "Next run ", when(next_runs[0]));
  return h("a.card.tile", to("playbooks", id), h("h2", name, standing(playbook)), h("p.clamp", prose(description)), starts, next);
}

/** @param {AbortSignal} left */
export async function handbook(left) {
  const search = h("input", { type: "search", placeholder: "Search", ariaLabel: "Search", oninput: () => show() });
  const asking = region((/** @type {any[]} */ runs) => runs.length > 0 && card("Waiting for you", runRows(runs)));
  const tiles = region((/** @type {any} */ { found, more, broken }) => [
    broken.map((/** @type {any} */ { error }) => h("pre.fault", error)),
    found.length ? h("div.tiles", found.map(tile)) : h("p.muted", "There is no playbook to show. Write one here, or put a Markdown file in the folder."),
    more > 0 && h("p.muted", `Search to find the other ${count(more, "playbook")}.`),
  ]);
  let all = { playbooks: /** @type {any[]} */ ([]), broken: [] };
  function show() {
    const words = search.value.toLowerCase().split(/\s+/);
    const fits = (/** @type {any} */ { id, name, description, triggers }) => {
      const text = [id, name, description, triggers].join(" ").toLowerCase();
      return words.every((/** @type {string} */ word) => text.includes(word));
    };
    const found = all.playbooks.filter(fits).sort((a, b) => a.archived - b.archived);
    tiles.show({ found: found.slice(0, MAX_CARDS), more: found.length - MAX_CARDS, broken: all.broken });
  }
  await live(left, async () => {
    const [playbooks, parked] = await Promise.all([get("v1/playbooks"), get("v1/runs?status=parked&limit=5")]);
    all = playbooks;
    asking.show(parked);
    show();
  });
  return h("div", h("header", h("h1", "Handbook"), search, h("a.button.primary", to("new"), "New playbook")), asking.element, tiles.element);
}

/** @param {AbortSignal} left */
export async function runs(left) {
  const statuses = ["parked", "running", "queued", "waiting", "failed", "done", "skipped", "cancelled"];
  const options = statuses.map((value) => h("option", { value }, badge(value).textContent));
  const status = h("select", { ariaLabel: "Status", onchange: refresh }, h("option", { value: "" }, "all"), options);
  const more = h("button", { onclick: () => ((limit += 4 * PAGE), refresh()) }, "Show more");
  const rows = region(runRows);
  let limit = PAGE;
  async function refresh() {
    const found = await get(`v1/runs?limit=${limit}${status.value && `&status=${status.value}`}`);
    rows.show(found);
    more.hidden = found.length < limit || limit >= MAX_LISTED;
  }
  await live(left, refresh);
  return h("div", h("header", h("h1", "Runs"), status), h("section.card", rows.element), more);
}

/** @param {any} outcome */
function effects({ started, folded, ended, woke, notes }) {
  const links = Object.entries({ started, "folded into": folded, ended }).flatMap(([verb, ids]) =>
    ids.map((/** @type {string} */ id) => h("div", `${verb} `, h("a", to("runs", id), id))),
  );
  const all = [...links, ...(woke ? [h("div", `woke ${count(woke, "run")}`)] : []), ...notes.map((/** @type {string} */ note) => h("div", prose(note)))];
  return all.length ? all : "nothing came of it";
}

/** @param {AbortSignal} left */
export async function events(left) {
  const row = (/** @type {any} */ { source, type, received, outcome }) =>
    h("div.row", h("code", source, " ", type), h("span.grow.muted", outcome ? effects(outcome) : "being sorted"), when(received));
  const none = h("p.muted", prose("No event has come. Send one to `POST /v1/events`."));
  const rows = region((/** @type {any[]} */ events) => (events.length ? h("div.rows", events.map(row)) : none));
  await live(left, async () => rows.show(await get("v1/events")));
  return h("div", h("header", h("h1", "Events")), h("section.card", rows.element));
}
