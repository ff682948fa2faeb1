// @ts-check
// The pieces that views are made of. Text only ever goes in as text.

/** @typedef {Node | string | number | false | null | undefined | Child[]} Child */

/** @param {Child[]} children @returns {(Node | string)[]} */
const nodes = (children) =>
  children.flatMap((child) => (Array.isArray(child) ? nodes(child) : child instanceof Node ? [child] : child ? [String(child)] : []));

/**
 * An element such as `p.muted`. A first argument that is a plain object sets its properties.
 * @param {string} name @param {...(Child | object)} rest @returns {any}
 */
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  if (rest[0]?.constructor === Object) Object.assign(element, rest.shift());
  element.append(...nodes(/** @type {Child[]} */ (rest)));
  return element;
}

/**
 * A part of a view that is drawn again only when its data changes, so that what is typed or selected in it stays.
 * @template T @param {(data: T) => Child} draw
 */
export function region(draw) {
  const element = h("div.region");
  let shown = "";
  /** @param {T} data */
  const show = (data) => {
    const key = JSON.stringify(data);
    if (key !== shown) element.replaceChildren(...nodes([draw(data)]));
    shown = key;
  };
  return { element, show };
}

/** @param {...string} parts */
export const path = (...parts) => parts.map(encodeURIComponent).join("/");

/** @param {...string} parts */
export const to = (...parts) => ({ href: `#/${path(...parts)}` });

/** @param {...string} parts */
export const go = (...parts) => location.assign(to(...parts).href);

export const redraw = () => dispatchEvent(new Event("hashchange"));

/**
 * A form whose buttons each do their action, and which shows why one is refused.
 * @param {Child} fields @param {[string, string, () => unknown][]} actions Each is a label, a class and what it does.
 */
export function form(fields, actions) {
  const refusal = h("p.fault", { role: "alert", hidden: true });
  const buttons = actions.map(([label, style]) => h(`button.${style}`, label));
  const set = h("fieldset", fields, h("div.actions", buttons));
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    set.disabled = refusal.hidden = true;
    try {
      await actions[Math.max(0, buttons.indexOf(event.submitter))][2]();
    } catch (error) {
      Object.assign(refusal, { textContent: /** @type {Error} */ (error).message, hidden: false });
    }
    set.disabled = false;
  };
  return h("form", { onsubmit }, set, refusal);
}

/** @param {string} name @param {Child} input @param {Child} [note] */
export const field = (name, input, note) => h("label", h("span", name), input, note && h("small", note));

/** @param {string} title @param {...Child} children */
export const card = (title, ...children) => h("section.card", h("h2", title), children);

/** @param {[string, Child][]} pairs Those with no value are left out. */
export const facts = (pairs) => h("dl", pairs.map(([name, value]) => value && [h("dt", name), h("dd", value)]));

/** @param {string} status @param {string} [text] */
export const badge = (status, text = status === "parked" ? "needs you" : status) => h(`span.badge.${status}`, text);

/** A playbook's words, with their code and variables set apart. @param {string} text */
export const prose = (text) =>
  text.split(/(`[^`\n]+`|\$[A-Za-z_]\w*(?:\.\w+)*)/).map((part, index) => (index % 2 ? h("code", part.replaceAll("`", "")) : part));

/** @param {unknown} value */
export const shown = (value) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [["day", 86400e3], ["hour", 3600e3], ["minute", 60e3], ["second", 1e3]];

/** @param {number} ms @returns {[number, Intl.RelativeTimeFormatUnit]} */
function inUnits(ms) {
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ms) >= 1.5 * size) ?? UNITS[3];
  return [Math.round(ms / size), unit];
}

/** @param {number} ms */
export const duration = (ms) => (ms < 1000 ? `${ms} ms` : count(...inUnits(ms)));

/** @param {string} instant */
export const date = (instant) =>
  new Date(instant).toLocaleString([], { weekday: "short", day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "always" });

/** @param {string} instant */
const fromNow = (instant) => RELATIVE.format(...inUnits(Date.parse(instant) - Date.now()));

/** Such as "in 5 minutes". It keeps itself up to date. @param {string} instant */
export const when = (instant) => h("time", { dateTime: instant, title: date(instant) }, fromNow(instant));

setInterval(() => {
  for (const time of document.querySelectorAll("time")) {
    if (time.textContent !== fromNow(time.dateTime)) time.textContent = fromNow(time.dateTime);
  }
}, 1000);
