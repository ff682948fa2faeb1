// @ts-check
// A playbook's flowchart: its steps in a column, with each jump as an arrow in a lane beside them.

import { badge, h, prose } from "./dom.js";

/** @typedef {{ to: string | null, when: string }} Next */
/** @typedef {{ number: string, title: string | null, text: string, prose: boolean, needs_approval: boolean, next: Next[] }} Step */
/** @typedef {{ from: number, to: number, when: string, lane: number }} Edge */

const [LANE, MAX_LANES] = [12, 5];

/** @param {string} tag @param {Record<string, string | number>} attributes */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/** Gives each the innermost lane that is free all along it, and says how many are used. @param {Edge[]} jumps */
function assignLanes(jumps) {
  const span = (/** @type {Edge} */ { from, to }) => [Math.min(from, to), Math.max(from, to)];
  /** @type {Edge[][]} */
  const lanes = [];
  for (const jump of jumps.sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from))) {
    const clashes = (/** @type {Edge} */ other) => other.to !== jump.to && span(other)[0] < span(jump)[1] && span(jump)[0] < span(other)[1];
    const free = lanes.findIndex((lane) => !lane.some(clashes));
    jump.lane = Math.min(free < 0 ? lanes.length : free, MAX_LANES - 1);
    (lanes[jump.lane] ??= []).push(jump);
  }
  return lanes.length;
}

/** @param {Edge} edge @param {HTMLElement[]} boxes @param {number} width Of the column. */
function arrow({ from, to, when, lane }, boxes, width) {
  const [start, end, group] = [boxes[from], boxes[to], shape("g", { class: when })];
  const [top, bottom] = [end.offsetTop, start.offsetTop + start.offsetHeight];
  let [line, label] = ["", { x: 0, y: bottom + 14, "text-anchor": "start" }];
  if (to === from + 1) {
    const x = Math.max(start.offsetLeft, end.offsetLeft) + 22;
    line = `M${x} ${bottom}V${top} m-4 -6l4 6l4 -6`;
    label.x = x + 9;
  } else {
    // Arrows back are on the left, and arrows on are on the right.
    const side = to <= from ? -1 : 1;
    const edge = (/** @type {HTMLElement} */ box) => box.offsetLeft + (side > 0 ? box.offsetWidth : 0);
    const [x, turn] = [(side > 0 ? width : 0) + side * (lane + 1.5) * LANE, 6 * side];
    line = `M${edge(start)} ${bottom - 11}H${x - turn}q${turn} 0 ${turn} ${turn}V${top + 13 - turn}q0 ${turn} ${-turn} ${turn}`;
    line += `H${edge(end)} m${turn} -4l${-turn} 4l${turn} 4`;
    label = { x: edge(start) + 3 * side, y: bottom - 16, "text-anchor": side > 0 ? "start" : "end" };
  }
  group.append(shape("path", { d: line }), Object.assign(shape("text", label), { textContent: when }));
  return group;
}

/** @param {Step} step */
function box({ number, title, text, prose: isProse, needs_approval }) {
  const tags = h("span.tags", needs_approval && badge("parked", "approval"), isProse && badge("model"));
  const element = h("li", h("span.number", number), h("span.words", title && h("b", title, ". "), prose(text)), tags);
  element.style.setProperty("--depth", Math.min(number.split(".").length - 1, 4));
  return element;
}

/** @param {Step[]} steps */
export function chart(steps) {
  const places = new Map(steps.map((step, index) => [step.number, index]));
  const edges = steps.flatMap((step, from) => step.next.map(({ to, when }) => ({ from, to: places.get(to ?? "") ?? steps.length, when, lane: 0 })));
  const boxes = [...steps.map(box), h("li.end", "End")];
  const arrows = shape("svg", { "aria-hidden": "true" });
  const column = h("div.chart", h("ol", boxes), arrows);
  const gutter = (/** @type {number} */ lanes) => `${lanes && Math.max((lanes + 1) * LANE, 32)}px`;
  column.style.marginLeft = gutter(assignLanes(edges.filter(({ from, to }) => to <= from)));
  column.style.marginRight = gutter(assignLanes(edges.filter(({ from, to }) => to > from + 1)));
  new ResizeObserver(() => arrows.replaceChildren(...edges.map((edge) => arrow(edge, boxes, column.offsetWidth)))).observe(column);
  return column;
}
