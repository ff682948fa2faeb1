// @ts-check
// One run: its timeline as that grows, and what a person can do about it.

import { get, live, request, send, sleep } from "./api.js";
import { badge, card, count, date, duration, facts, field, form, h, path, prose, redraw, region, shown, to, when } from "./dom.js";

/** @typedef {(action: string, body?: object) => Promise<unknown>} Steer */

const OPEN = ["queued", "running", "waiting", "parked", "failed"];

/** @param {number | null} usd */
const dollars = (usd) => usd !== null && `$${usd.toFixed(usd < 1 ? 4 : 2)}`;

/** @param {any} moment @param {boolean} namesAgent */
function entry({ at, text, number, agent, by, verdict, took_ms, tokens, usd }, namesAgent) {
  if (!number) return h("li.note", { title: date(at) }, text);
  const notes = [namesAgent && agent, by, took_ms > 0 && duration(took_ms), tokens && count(tokens, "token"), dollars(usd), verdict !== "done" && verdict];
  const body = h("div", h("span.words", prose(text)), h("small", notes.filter(Boolean).join(" · ")));
  return h(`li.step.${verdict.split(/\W/)[0]}`, { title: date(at) }, h("span.number", number), body);
}

/** @param {any} question @param {Steer} steer */
function asking({ is_approval, text, arguments: given }, steer) {
  if (!is_approval) {
    const answer = h("textarea", { rows: 2, required: true });
    return card("It asks", form(field(text, answer), [["Answer", "primary", () => steer("answer", { text: answer.value })]]));
  }
  const written = JSON.stringify(given, null, 2);
  const edited = h("textarea.code", { value: written, rows: Math.min(written.split("\n").length, 16), spellcheck: false });
  // Untouched arguments are not sent back, since a script would round a long number.
  const changes = () => Object.entries(JSON.parse(edited.value)).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(given[name]));
  const approve = () => steer("approve", { approve: true, changes: given && Object.fromEntries(changes()) });
  const fields = [h("p.words", given ? h("code", text) : prose(text)), given && field("Arguments", edited, "You can change them for this call.")];
  return card("It needs your approval", form(fields, [["Approve", "primary", approve], ["Deny", "danger", () => steer("approve", { approve: false })]]));
}

/** @param {any} run @param {Steer} steer */
function takeover({ status, reason }, steer) {
  const guidance = h("textarea", { rows: 2 });
  const [usd, tokens] = [0, 1].map(() => h("input", { type: "number", min: 0, step: "any" }));
  const limits = h("details", h("summary", "Raise its budget"), field("Dollars", usd), field("Tokens", tokens));
  const number = (/** @type {HTMLInputElement} */ input) => (input.value ? input.valueAsNumber : null);
  const go = (/** @type {string} */ remedy) => () => steer("take-over", { text: guidance.value, remedy, max_usd: number(usd), max_tokens: number(tokens) });
  const fields = [reason && h("p.words", prose(reason)), field("Guidance", guidance, "A prose step is told this."), limits];
  return card(status === "failed" ? "It has failed" : "It has stopped", form(fields, [["Try the step again", "primary", go("retry")], ["Skip the step", "", go("skip")]]));
}

/** @param {any} run @param {Steer} steer */
function waiting({ wait, until }, steer) {
  const message = h("textarea", { rows: 2 });
  const details = facts([
    ["For", wait && prose(wait.text)],
    [wait ? "Next check" : "Until", until && [date(until), h("span.muted", " · ", when(until))]],
    ["Checks", wait && `${wait.checks_used} of ${wait.checks} used`],
    ["Events", wait?.signals.length > 0 && wait.signals.map((/** @type {string} */ signal) => h("div", h("code", signal)))],
  ]);
  const tell = () => (message.value.trim() ? steer("messages", { text: message.value }) : message.focus());
  return card("It waits", details, form(field("Message", message), [["Send", "", tell], ["Skip the wait", "", () => steer("take-over", { remedy: "skip" })]]));
}

/** @param {string} id */
async function download(id) {
  const href = URL.createObjectURL(await (await request(path("v1", "runs", id, "export"))).blob());
  h("a", { href, download: `${id}.md` }).click();
}

/** @param {any} run @param {Steer} steer */
function about(run, steer) {
  const details = facts([
    ["Started", [date(run.created), ` by ${run.cause}`]],
    ["Performer", run.performer],
    ["Model", run.requests > 0 && run.model],
    ["Cost", [count(run.requests, "request"), run.tokens && ` · ${count(run.tokens, "token")}`, run.usd && ` · ${dollars(run.usd)}`]],
    ["Version", run.version && h("code", run.version.slice(0, 7))],
    ["Event", run.event !== null && h("details", h("summary", "Show"), h("pre", shown(run.event)))],
  ]);
  /** @type {[string, string, () => unknown][]} */
  const actions = [["Export", "", () => download(run.id)]];
  if (OPEN.includes(run.status)) actions.push(["Cancel the run", "danger", () => confirm("End this run for good?") && steer("cancel")]);
  return card("About", details, form([], actions));
}

/** @param {any} notification */
const notice = ({ channel, text, status, fault }) =>
  h("div.notice", badge({ sent: "done", pending: "waiting" }[String(status)] ?? status, status), " ", h("b", channel), h("p.clamp", text), fault && h("p.fault", fault));

/** @param {AbortSignal} left @param {string} id */
export async function run(left, id) {
  const own = path("v1", "runs", id);
  let latest = { position: 0, status: "" };
  /** @type {(position?: number) => Steer} */
  const steer = (position) => (action, body) => send("POST", `${own}/${action}`, body && { ...body, position }).then(redraw);

  const head = region((/** @type {any} */ [name, playbook, status]) => h("header", h("h1", h("a", to("playbooks", playbook), name)), badge(status), h("code", id)));
  const panel = region((/** @type {any} */ run) => {
    if (run.question) return h("div.urgent", asking(run.question, steer(run.position)));
    if (run.status === "waiting") return waiting(run, steer(run.position));
    if (["parked", "failed"].includes(run.status)) return h("div.urgent", takeover(run, steer(run.position)));
    return (run.result !== null || run.reason) && card(run.reason ? "Why" : "Result", h("p.words", run.reason ?? shown(run.result)));
  });
  const timeline = region((/** @type {any[]} */ moments) => {
    const agents = new Set(moments.map(({ agent }) => agent).filter(Boolean));
    const entries = moments.map((moment) => entry(moment, agents.size > 1));
    return card("Timeline", entries.length ? h("ol.timeline", entries) : h("p.muted", "It has not begun."));
  });
  const side = region((/** @type {any} */ run) => [about(run, steer()), run.notifications.length > 0 && card("Notifications", run.notifications.map(notice))]);

  async function refresh() {
    const { timeline: moments, ...run } = (latest = await get(own));
    const { status, reason, question, wait, until, result, position } = run;
    head.show([run.name, run.playbook, status]);
    panel.show({ status, reason, question, wait, until, result, position });
    timeline.show(moments);
    side.show(run);
  }
  /** Returns at the next event of a run that is under way, and in any case within two seconds. */
  async function change() {
    if (!["queued", "running"].includes(latest.status)) return sleep(2000);
    const done = new AbortController();
    const stream = await request(`${own}/events`, { headers: { "last-event-id": String(latest.position) }, signal: done.signal });
    await Promise.all([Promise.race([stream.body?.getReader().read(), sleep(2000)]), sleep(150)]);
    done.abort();
  }
  await live(left, refresh, change);
  return h("div", head.element, h("div.columns", h("div", panel.element, timeline.element), h("aside", side.element)));
}
