// Small plots of a figure: its histogram, and its instances over time.

import { element } from "contrail/dom.js";
import { countOf, formatAmount } from "contrail/format.js";

/** Empty bins are left out, so they show as room between bars. @param {Bin[]} bins @param {Unit} unit */
export function histogram(bins, unit) {
    const tallest = Math.max(...bins.map(([, , count]) => count));
    const [first, last] = [bins[0]?.[0], bins.at(-1)?.[1] ?? 0];
    const percent = (/** @type {number} */ size) => `${(100 * size) / (last - first || 1)}%`;
    return element(
        "span",
        { className: "histogram" },
        ...bins.map(([low, high, count], i) =>
            element("i", {
                title: `${formatAmount(low, unit)} to ${formatAmount(high, unit)}: ${countOf(count, "time")}`,
                style: {
                    width: last > first ? percent(high - low) : "8%",
                    marginLeft: percent(i > 0 ? low - bins[i - 1][1] : 0),
                    height: `${(100 * count) / tallest}%`,
                },
            }),
        ),
    );
}

/** The labels under a plot. @param {string} left @param {string} middle @param {string} right */
export const ends = (left, middle, right) =>
    element(
        "div",
        { className: "ends" },
        ...[left, middle, right].map((text) => element("span", {}, text)),
    );

/** @typedef {{x: number, y: number, title: string, onclick?: () => void}} Dot */

/** Tab stops once in a plot, and the arrow keys go from dot to dot. @param {KeyboardEvent} event */
function moveFocus(event) {
    const dot = /** @type {HTMLElement} */ (event.target);
    const next = { ArrowLeft: dot.previousSibling, ArrowRight: dot.nextSibling }[event.key];
    if (next === undefined) return;
    event.stopPropagation();
    if (next instanceof HTMLButtonElement) next.focus();
}

/**
 * @param {Dot[]} dots @param {Stretch} across The range of `x`. @param {Unit} unit Of `y`.
 * @param {boolean} [hasSteps] Each value holds until the next.
 */
export function scatter(dots, { begin, end }, unit, hasSteps = false) {
    const values = dots.map(({ y }) => y);
    const [lowest, highest] = [Math.min(...values), Math.max(...values)];
    const across = (/** @type {number} */ length) => `${(100 * length) / (end - begin || 1)}%`;
    const place = (/** @type {Dot} */ { x, y }) => ({
        left: across(x - begin),
        bottom: `${highest > lowest ? (100 * (y - lowest)) / (highest - lowest) : 50}%`,
    });
    const sorted = dots.toSorted((a, b) => a.x - b.x);
    const buttons = sorted.map((dot, i) =>
        element("button", {
            title: dot.title,
            onclick: dot.onclick,
            tabIndex: i === 0 ? 0 : -1,
            style: place(dot),
        }),
    );
    const steps = (hasSteps ? sorted : []).map((dot, i) =>
        element("i", {
            style: { ...place(dot), width: across((sorted[i + 1]?.x ?? end) - dot.x) },
        }),
    );
    const scale = [highest, lowest].map((y) => element("span", {}, formatAmount(y, unit)));
    return element(
        "div",
        { className: "scatter" },
        element("div", { className: "scale" }, ...scale),
        element("div", { className: "dots", onkeydown: moveFocus }, ...steps, ...buttons),
    );
}
