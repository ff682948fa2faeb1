// @ts-check
// One playbook: what it does, what starts it, and how its runs went.

import { get, live, send } from "./api.js";
import { chart } from "./chart.js";
import { card, date, facts, field, form, go, h, path, prose, redraw, region, shown, to, when } from "./dom.js";
import { runRows, standing } from "./lists.js";

/** An input for an argument, and the way to read it. @param {any} schema @param {boolean} required @returns {[HTMLElement, () => unknown]} */
function input(schema, required) {
  const choices = schema.enum ?? (schema.type === "boolean" && [true, false]);
  const placeholder = schema.default === undefined ? "" : shown(schema.default);
  const options = choices && [h("option", { value: "" }, placeholder), choices.map((/** @type {unknown} */ choice) => h("option", shown(choice)))];
  const element = options ? h("select", { required }, options) : h("input", { required, placeholder });
  const read = () => {
    if (element.value === "" || schema.type === "string") return element.value || undefined;
    try {
      return JSON.parse(element.value);
    } catch {
      return element.value;
    }
  };
  return [element, read];
}

/** @param {any} playbook */
function starter({ id, args: { properties = {}, required = [] }, trigger_type }) {
  const inputs = Object.entries(properties).map(([name, schema]) => ({ name, schema, input: input(schema, required.includes(name)) }));
  const event = h("textarea.code", { rows: 3, placeholder: "{}" });
  const fields = [
    inputs.map(({ name, schema, input }) => field(name, input[0], schema.description)),
    ["webhook", "event"].includes(trigger_type) && field("$event", event, "as JSON"),
  ];
  const start = async () => {
    const args = Object.fromEntries(inputs.map(({ name, input }) => [name, input[1]()]));
    const { run } = await send("POST", path("v1", "playbooks", id, "run"), { args, event: JSON.parse(event.value || "null") });
    go("runs", run);
  };
  return form(fields, [["Run now", "primary", start]]);
}

/** @param {any} playbook */
function upkeep({ id, name, enabled, archived }) {
  const own = path("v1", "playbooks", id);
  const remove = () => confirm(`Delete ${name}? It is taken out of its file.`) && send("DELETE", own).then(() => go("playbooks"));
  /** @type {[string, string, () => unknown][]} */
  const changes = archived
    ? [["Restore", "", () => send("POST", `${own}/restore`).then(redraw)]]
    : [
        [enabled ? "Disable" : "Enable", "", () => send("PATCH", own, { enabled: !enabled }).then(redraw)],
        ["Archive", "", () => send("POST", `${own}/archive`).then(redraw)],
      ];
  return form([], [...changes, ["Delete", "danger", remove]]);
}

/** @param {any} playbook */
function about({ file, triggers, next_runs, webhook_path, objective, abandon_if, notify_on, notification_channels }) {
  const webhook = webhook_path && h("details", h("summary", "Show its secret address"), h("code.whole", location.origin + webhook_path));
  return facts([
    ["Starts", triggers.length ? triggers.map((/** @type {string} */ text) => h("div", prose(text))) : "When you run it"],
    ["Next runs", next_runs.length > 0 && next_runs.map((/** @type {string} */ time) => h("div", date(time), h("span.muted", " · ", when(time))))],
    ["Webhook", webhook],
    ["Objective", objective],
    ["Abandon if", abandon_if],
    ["Notifies", notify_on !== "never" && `${notification_channels.join(", ") || "every channel"}: ${notify_on}`],
    ["File", h("code", file)],
  ]);
}

/** @param {AbortSignal} left @param {string} id */
export async function playbook(left, id) {
  const head = region((/** @type {any} */ playbook) => [
    h("header", h("h1", playbook.name), standing(playbook), h("a.button", to("playbooks", id, "edit"), "Edit")),
    h("p.lead", prose(playbook.description)),
    playbook.error && h("pre.fault", "The last sound version is served.\n\n", playbook.error),
    playbook.warnings.map((/** @type {string} */ warning) => h("p.warning", prose(warning))),
  ]);
  const work = region((/** @type {any} */ { prompt, steps }) => (prompt ? card("Prompt", h("p.words", prose(prompt))) : card("Steps", chart(steps))));
  const start = region((/** @type {any} */ playbook) => !playbook.archived && card("Run", starter(playbook)));
  const details = region((/** @type {any} */ playbook) => card("About", about(playbook), upkeep(playbook)));
  const history = region((/** @type {any[]} */ runs) => card("Latest runs", runRows(runs, false)));
  await live(left, async () => {
    const own = path("v1", "playbooks", id);
    const [playbook, runs] = await Promise.all([get(own), get(`${own}/runs?limit=8`)]);
    const { next_runs, ...lasting } = playbook;
    [head, work, start].forEach((part) => part.show(lasting));
    details.show(playbook);
    history.show(runs);
  });
  return h("div", head.element, h("div.columns", work.element, h("aside", start.element, details.element, history.element)));
}
