// The time axis and the overview above it.

import { formatSeconds } from "contrail/format.js";
import { paintGaps } from "contrail/gaps.js";
import { loadColumns, paintArea, painters } from "contrail/painters.js";
import { colours } from "contrail/palette.js";
import { Columns } from "contrail/scene.js";

/** @import { Scene } from "contrail/scene.js" */
/** @typedef {{x: number, label: string}} Tick */

const MAX_OVERVIEW_LANES = 256;
export const OVERVIEW_COLUMN = 2;

/** Round times, which start anew in each recording. @param {Scene} scene @returns {Tick[]} */
export function findTicks(scene) {
    const least = Math.max(scene.pixel * (scene.pixel < 1e4 ? 135 : 100), 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const needed = Math.max(9 - Math.floor(Math.log10(step) + 1e-9), 0);
    const decimals = needed > 3 ? 3 * Math.ceil(needed / 3) : needed;
    return scene.trace.outline.recordings.flatMap((recording, i, all) => {
        const shift = scene.trace.shiftOf(recording);
        const first = Math.ceil((Math.max(scene.view.begin - step, recording.at) + shift) / step);
        const end = Math.min(scene.view.end, (all[i + 1]?.at ?? Infinity) - least);
        const length = Math.max(Math.floor((end + shift) / step) - first + 1, 0);
        return Array.from({ length }, (_, n) => ({
            x: Math.round(scene.x((first + n) * step - shift)),
            label: formatSeconds((first + n) * step, decimals),
        }));
    });
}

/** Part of a label would read as another time. @param {Scene} scene @param {Tick[]} ticks */
export function paintAxis(scene, ticks) {
    for (const { x, label } of ticks) {
        scene.context.fillStyle = colours.line;
        scene.context.fillRect(x, 6, 1, scene.height);
        if (x >= 0 && x + 5 + scene.context.measureText(label).width <= scene.width)
            scene.text(label, x + 5, scene.height / 2 + 1, Infinity, colours.faint);
    }
}

/** The load of the CPUs or, with no scheduling, how dense the calls and events are. @param {Lane[]} lanes */
export function overviewLanes(lanes) {
    const pick = (/** @type {(lane: Lane) => boolean} */ test) =>
        [...lanes.keys()].filter((lane) => test(lanes[lane]));
    const cpus = pick(({ kind, count }) => kind === "cpu" && count > 0);
    const others = pick(({ kind }) => ["calls", "events", "cpu_events", "counter"].includes(kind))
        .sort((a, b) => lanes[b].count - lanes[a].count)
        .slice(0, MAX_OVERVIEW_LANES);
    return cpus.length > 0 ? pick(({ kind }) => kind === "cpu") : others;
}

/** @param {Scene} scene @param {number[]} lanes */
function paintActivity(scene, lanes) {
    const band = { top: 4, height: scene.height - 5 };
    if (scene.trace.outline.lanes[lanes[0]]?.kind === "cpu") {
        const columns = loadColumns(scene, lanes, OVERVIEW_COLUMN);
        paintArea(scene, columns, band, Math.max(...columns.shares) || 1);
        return;
    }
    const columns = new Columns(scene, OVERVIEW_COLUMN);
    scene.visit(lanes, ({ begin, count }) => {
        columns.shares[Math.floor(scene.x(begin) / OVERVIEW_COLUMN)] += count;
    });
    paintArea(scene, columns, band, Math.max(...columns.shares) || 1);
}

/** @param {Scene} scene @param {number[]} lanes @param {Row} alerts */
export function paintOverview(scene, lanes, alerts) {
    const whole = { top: 0, height: scene.height };
    scene.bar(scene.view, whole, colours.bar);
    paintActivity(scene, lanes);
    for (const { kind, lanes } of alerts.strips) {
        if (kind === "gaps") paintGaps(scene, lanes, whole);
        if (kind === "gaps")
            scene.visit(lanes, (item) => scene.bar(item, { top: 0, height: 3 }, colours.alert));
        else painters[kind]?.(scene, lanes, { top: 3, height: 10 });
    }
    const { coverage } = scene.pieces.source;
    for (const [begin, end] of coverage?.is_complete === false ? coverage.windows : [])
        scene.bar(
            { begin, end: Math.max(end, begin + 3 * scene.pixel) },
            { top: scene.height - 4, height: 4 },
            colours.ink,
        );
}

/** Marks the part that the timeline shows. @param {Scene} scene @param {Stretch} view */
export function paintViewport(scene, view) {
    const { context } = scene;
    const [left, width] = scene.extent(view);
    context.globalAlpha = 0.55;
    context.fillStyle = colours.paper;
    context.fillRect(0, 0, left, scene.height);
    context.fillRect(left + width, 0, scene.width, scene.height);
    context.globalAlpha = 1;
    context.strokeStyle = colours.accent;
    context.strokeRect(left + 0.5, 0.5, Math.max(width - 1, 2), scene.height - 1);
}
