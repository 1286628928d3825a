// The run's data, and what every view uses. Names only ever reach the page as text nodes.
"use strict";

/** @typedef {Record<string, any>} Row */
/** @typedef {{rows: Row[], reason?: string, is_shortened?: boolean, [more: string]: any}} Part */
/** @typedef {{root: HTMLElement, draw: () => void}} View */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Record<string, any>} */
const data = JSON.parse(byId("data").textContent ?? "");
/** @type {Row} */
const run = data.threads.run;

const FONT = "12px system-ui, sans-serif";
const ON_PASTEL = "#14181d";
const PASTELS = ["#8ecdf0", "#f3c566", "#72cdb2", "#e0aac8", "#f2ea85", "#a9bde0", "#efa878", "#c3ccd5"];

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
}

/** @param {string} text */
const note = (text) => make("p", { className: "quiet" }, text);

/** @param {string} reason */
const missing = (reason) => make("p", { className: "card" }, `Nothing to show: ${reason}.`);

/** @param {string} text @param {() => void} onclick */
const link = (text, onclick) => make("button", { className: "link", type: "button", onclick }, text);

/** @param {string} label @param {string[]} options @param {() => void} onchange */
function choice(label, options, onchange) {
    return make("select", { ariaLabel: label, onchange }, ...options.map((text) => make("option", {}, text)));
}

/** @param {string} label @param {() => void} oninput */
const searchBox = (label, oninput) => make("input", { type: "search", placeholder: label, ariaLabel: label, oninput });

/** @param {[string, string][]} entries A text and its CSS colour. */
function legend(entries) {
    return entries.map(([text, fill]) => {
        const key = make("span", { className: "key quiet" }, text);
        key.style.setProperty("--key", fill);
        return key;
    });
}

/** @param {number} number */
const count = (number) => number.toLocaleString("en");

/** @param {number} ns @param {number} step With it, as many digits as tell such steps apart. */
function duration(ns, step = 0) {
    const size = Math.max(Math.abs(ns), step);
    const power = Math.min(3, Math.floor(Math.log10(Math.max(size, 1)) / 3));
    const unit = 1000 ** power;
    const digits = step
        ? Math.ceil(Math.log10(unit / step) - 1e-9)
        : 3 - Math.floor(Math.log10(Math.max(size / unit, 1)));
    return `${(ns / unit).toFixed(Math.min(Math.max(digits, 0), 3 * power))} ${["ns", "µs", "ms", "s"][power]}`;
}

/** @param {string} name One of the style sheet's. */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @param {string} text */
function pastelOf(text) {
    let hash = 0;
    for (let i = 0; i < text.length; i++) hash = (hash * 33 + text.charCodeAt(i)) % 65521;
    return PASTELS[hash % PASTELS.length];
}

/** @param {MouseEvent} event @param {string} text Empty to hide it. */
function showTip(event, text) {
    const tip = byId("tip");
    tip.hidden = !text;
    tip.textContent = text;
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${event.clientY + tip.offsetHeight + 24 > innerHeight ? event.clientY - tip.offsetHeight - 8 : event.clientY + 16}px`;
}

/** @param {string} label @param {(event: MouseEvent) => string} tipAt */
function makeCanvas(label, tipAt) {
    const canvas = make("canvas", { role: "img", ariaLabel: label });
    canvas.onmousemove = (event) => showTip(event, tipAt(event));
    canvas.onmouseleave = (event) => showTip(event, "");
    return canvas;
}

/** Clears it, for drawing in CSS pixels. @param {HTMLCanvasElement} canvas @param {number} height */
function penOf(canvas, height) {
    canvas.style.height = `${height}px`;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = FONT;
    pen.textBaseline = "middle";
    return pen;
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} x @param {number} y @param {number} width */
function drawLabel(pen, text, x, y, width) {
    const fitting = Math.floor((width - 8) / 7);
    if (fitting >= 3)
        pen.fillText(text.length > fitting ? `${text.slice(0, fitting - 1)}…` : text, x + 4, y, width - 6);
}

/** Round numbers, about `wanted` of them. @param {number} from @param {number} to @param {number} wanted */
function ticksOf(from, to, wanted) {
    const rough = Math.max((to - from) / Math.max(wanted, 1), 1);
    const decade = 10 ** Math.floor(Math.log10(rough));
    const step = decade * ([1, 2, 5].find((factor) => factor * decade >= rough) ?? 10);
    const ticks = [];
    for (let tick = Math.ceil(from / step) * step; tick <= to; tick += step) ticks.push(tick);
    return { ticks, step };
}
