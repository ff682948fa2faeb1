// @ts-check
// A playbook's file, checked as it is typed. The text area lies over a coloured copy of its lines.

import { get, send } from "./api.js";
import { card, date, field, form, go, h, path, prose, region, to } from "./dom.js";

const CHECK_DELAY_MS = 250;
const FIRST = `# Assistant

## Daily tip
Gives one tip for the day.

### Triggers
- Every weekday at 09:00 Europe/Berlin

### Steps
- Think of a $tip for working well
- Say "$tip"
`;

/** @param {string} text */
function line(text) {
  const parts = text.split(/(\$[A-Za-z_]\w*|"[^"]*"|`[^`]*`)/);
  const paint = (/** @type {string} */ part, /** @type {number} */ index) => (index % 2 ? h(part[0] === "$" ? "span.variable" : "span.quoted", part) : part);
  return h(text.startsWith("#") ? "div.heading" : "div", parts.map(paint));
}

/** Draws again only the lines that differ. @param {HTMLElement} copy @param {string} text */
function mirror(copy, text) {
  const [old, lines] = [[...copy.children], text.split("\n")];
  let start = 0;
  while (start < lines.length && old[start]?.textContent === lines[start]) start++;
  let next = null;
  while (Math.min(old.length, lines.length) > start && old.at(-1)?.textContent === lines.at(-1)) next = (lines.pop(), old.pop());
  old.slice(start).forEach((stale) => stale.remove());
  lines.slice(start).forEach((text) => copy.insertBefore(line(text), next ?? null));
}

/** With no `id`, it is for a new one. @param {AbortSignal} left @param {string} id */
export async function editor(left, id) {
  const own = path("v1", "playbooks", id);
  const [saved, versions] = id ? await Promise.all([get(own), get(`${own}/versions`)]) : [{ name: "New playbook", source: FIRST }, []];
  // What is typed outlasts leaving the view. It keeps the etag that it began from, so it cannot overwrite a later change unseen.
  const key = `draft ${id}`;
  const draft = JSON.parse(sessionStorage.getItem(key) ?? "null") ?? saved;
  const copy = h("div.copy", { ariaHidden: "true" });
  const area = h("textarea", { value: draft.source, ariaLabel: "Source", spellcheck: false, autocapitalize: "off", oninput: typed });

  const finding = (/** @type {any} */ { is_error, line, message, hint }) => {
    const offset = () => area.value.split("\n", line).join("\n").length;
    const onclick = () => (area.setSelectionRange(offset(), offset()), area.focus({ preventScroll: true }), copy.children[line - 1]?.scrollIntoView({ block: "center" }));
    return h(`button.finding.${is_error ? "fault" : "warning"}`, { onclick }, line && h("b", `Line ${line}: `), prose(message), hint && h("small", prose(hint)));
  };
  const findings = region((/** @type {any[]} */ all) => (all.length ? all.map(finding) : h("p.sound", "No problems.")));

  let timer = 0;
  function typed() {
    mirror(copy, area.value);
    sessionStorage.setItem(key, JSON.stringify({ source: area.value, etag: draft.etag }));
    clearTimeout(timer);
    timer = setTimeout(check, CHECK_DELAY_MS);
  }
  async function check() {
    const source = area.value;
    const found = await send("POST", "v1/check", { source, id: id || null }).catch((error) => [{ is_error: true, message: error.message }]);
    if (source !== area.value || left.aborted) return;
    for (const marked of copy.querySelectorAll("[data-mark]")) marked.removeAttribute("data-mark");
    for (const { line, is_error } of found) copy.children[line - 1]?.setAttribute("data-mark", is_error ? "fault" : "warning");
    findings.show(found);
  }

  const leave = (/** @type {string} */ id) => (sessionStorage.removeItem(key), id ? go("playbooks", id) : go("playbooks"));
  const save = async () => {
    const stored = await (id ? send("PATCH", own, { source: area.value, etag: draft.etag }) : send("POST", "v1/playbooks", { source: area.value }));
    leave(stored.id);
  };
  const saving = form([], [["Save", "primary", save], ["Discard", "", () => leave(id)]]);
  area.onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "s" && (event.ctrlKey || event.metaKey)) event.preventDefault(), saving.requestSubmit();
  };
  const older = h("select", { onchange: () => ((area.value = versions[older.selectedIndex].source), typed()) });
  older.append(...versions.map((/** @type {any} */ { since, version }) => h("option", `${date(since)} · ${version.slice(0, 7)}`)));

  mirror(copy, area.value);
  await check();
  const title = h("h1", id ? h("a", to("playbooks", id), saved.name) : saved.name);
  const side = h("aside.pinned", card("Check", findings.element, saving), versions.length > 1 && card("Versions", field("Start from", older)));
  return h("div", h("header", title, saved.file && h("code", saved.file)), h("div.columns", h("div.editor.code", copy, area), side));
}
