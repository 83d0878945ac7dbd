// What crosses rows: the arrows of wake-ups, and the hops of a chain.

import { colours } from "contrail/palette.js";
import { contextOf, rowKeyOf } from "contrail/trace.js";

/** @import { Timeline } from "contrail/timeline.js" */
/** @typedef {{x: number, waker: string, top: number, row: Row}} Wakeup */

/** With less room for each, arrows would hide the states. Then only the chosen row has them. */
const PIXELS_PER_ARROW = 20;
/** Of a row's first line, from its top. */
const MIDDLE = 12;

/** The key of the waker's row, or none. @param {number} value Of a wake-up. */
export const wakerOf = (value) => (value > 0 ? rowKeyOf(contextOf(value - 1)) : "");

/** Those that get an arrow. @param {Timeline} timeline */
function findWakeups({ scene, placed, labels, state }) {
    const room = scene.width / PIXELS_PER_ARROW;
    let total = 0;
    const all = placed.flatMap(({ row, top, isPinned = false }) => {
        /** @type {Wakeup[]} */
        const wakeups = [];
        let count = 0;
        scene.visit(row.strips.find(({ kind }) => kind === "wakeups")?.lanes ?? [], (item) => {
            const x = Math.round(scene.x(item.begin)) + 0.5;
            count += item.count;
            if (item.count === 1) wakeups.push({ x, waker: wakerOf(item.value), top, row });
        });
        total += count;
        return isPinned !== top < labels.pinnedHeight || count > room ? [] : wakeups;
    });
    return total <= room ? all : all.filter(({ row }) => row.key === state.now.row);
}

/** @param {Timeline} timeline */
export function paintArrows(timeline) {
    const { scene, labels, placed, state } = timeline;
    const wakeups = findWakeups(timeline);
    if (wakeups.length === 0) return;
    const tops = labels.topsByKey();
    scene.context.globalAlpha = 0.75;
    for (const { x, waker, top, row } of wakeups) {
        // An arrow from out of sight is only a stub, or it would cross every row for nothing.
        const source = tops.get(waker) ?? top - 14;
        const isFar = row.key !== state.now.row && !placed.some((each) => each.row.key === waker);
        const from = Math.max(
            (isFar ? top + 17 * Math.sign(source - top) : source) + MIDDLE,
            Math.min(top, labels.pinnedHeight),
        );
        const direction = from <= top + MIDDLE ? 1 : -1;
        const tip = top + MIDDLE - 0.5 - 5 * direction;
        const base = tip - 6 * direction;
        scene.polygon(colours.ink, x - 3.5, base, x + 3.5, base, x, tip);
        scene.context.fillRect(x - 0.5, from, 1, tip - from);
        if (tops.has(waker) && !isFar) scene.context.fillRect(x - 1.5, from - 1, 3, 3);
    }
    scene.context.globalAlpha = 1;
}

/** One line that runs along each hop's thread in turn. @param {Timeline} timeline @param {Portion[]} hops */
export function paintHops({ scene, labels }, hops) {
    if (hops.length === 0) return;
    const tops = labels.topsByKey();
    const line = new Path2D();
    for (const instance of hops.flatMap((hop) => hop.instance ?? [])) {
        const top = tops.get(`t${instance.thread}`);
        if (top === undefined) continue;
        const [left, width] = scene.extent(instance);
        line.lineTo(left, top + 1.5);
        line.lineTo(left + width, top + 1.5);
    }
    Object.assign(scene.context, { strokeStyle: colours.accent, lineWidth: 3, lineJoin: "round" });
    scene.context.stroke(line);
    scene.context.lineWidth = 1;
}
