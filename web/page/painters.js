// How each kind of strip looks.

import { paintGaps, paintUnknown } from "contrail/gaps.js";
import { formatCount, formatDuration } from "contrail/format.js";
import { colours, contextColour, identityColour } from "contrail/palette.js";
import { Columns } from "contrail/scene.js";
import { activityOf, BLOCKED, contextOf, detailOf, READY, RUNNING } from "contrail/trace.js";

/** @import { Band, Scene } from "contrail/scene.js" */
/** @typedef {(scene: Scene, lanes: number[], band: Band) => void} Painter */

const LOAD_COLUMN = 6;
/** An opacity, to follow a colour. */
const FADED = "50";

/** @param {Item} item */
export const busyOf = (item) => (item.count === 1 ? item.end - item.begin : item.busy);

/** @param {Band} band @param {number} by @returns {Band} */
const inset = ({ top, height }, by) => ({ top: top + by, height: height - 2 * by });

/** @param {Scene} scene @param {Item} item @param {Band} band */
function paintState(scene, item, band) {
    const { trace } = scene;
    const activity = activityOf(item.value);
    const wait = trace.waitOf(item.value);
    if (activity === RUNNING) {
        scene.bar(item, band, colours.running, colours["on-running"], () =>
            trace.outline.cpus.length > 1 ? trace.cpuName(detailOf(item.value)) : "running",
        );
    } else if (activity === READY) {
        scene.bar(item, inset(band, 2), colours.ready, colours["on-colour"], () => "ready");
    } else if (wait?.is_for_lock) {
        scene.bar(item, inset(band, 2), colours.lock, colours["on-colour"], () => wait.name);
    } else if (activity === BLOCKED) {
        scene.bar(item, inset(band, 3), colours.blocked, colours.faint, () => wait?.name ?? "");
    } else {
        scene.bar(item, inset(band, 7), colours.blocked);
    }
}

/** @type {Painter} */
function paintStates(scene, lanes, band) {
    const [running, ready] = [new Columns(scene), new Columns(scene)];
    scene.visit(lanes, (item) => {
        const activity = activityOf(item.value);
        if (scene.isWide(item) || activity >= BLOCKED) paintState(scene, item, band);
        if (scene.isWide(item)) return;
        if (item.count > 1 ? item.busy > 0 : activity === RUNNING) running.add(item, busyOf(item));
        if (item.count > 1 ? item.ready > 0 : activity === READY)
            ready.add(item, item.count > 1 ? item.ready : item.end - item.begin);
    });
    running.draw(band, () => colours.running);
    ready.draw(band, () => colours.ready, running);
}

/**
 * @typedef {object} Look
 * @property {(value: number) => string} colourOf
 * @property {(scene: Scene, value: number) => string} nameOf
 * @property {(scene: Scene, value: number) => boolean} [isFaded]
 * @property {boolean} [bridges] Bars of one value become one across what is too narrow to see.
 */

/** @param {Look} look @returns {Painter} */
function barPainter({ colourOf, nameOf, isFaded, bridges }) {
    return (scene, lanes, band) => {
        const fillOf = (/** @type {number} */ value) =>
            colourOf(value) + (isFaded?.(scene, value) ? FADED : "");
        const columns = new Columns(scene);
        /** @type {Item[]} */
        const bars = [];
        scene.visit(lanes, (item) => {
            const last = bars.at(-1);
            if (!scene.isWide(item)) columns.add(item, busyOf(item), item.value);
            else if (
                bridges &&
                last?.value === item.value &&
                item.begin - last.end < 1.5 * scene.pixel
            )
                last.end = item.end;
            else bars.push({ ...item });
        });
        for (const { begin, end, value } of bars) {
            // A hairline keeps neighbours of one colour apart.
            const hairline = end - begin > 6 * scene.pixel ? scene.pixel : 0;
            scene.bar(
                { begin, end: end - hairline },
                band,
                fillOf(value),
                isFaded?.(scene, value) ? colours.faint : colours["on-colour"],
                lanes.length === 1 ? () => nameOf(scene, value) : undefined,
            );
        }
        columns.draw(band, fillOf);
    };
}

/** The busy share of each few pixels. @param {Scene} scene @param {number[]} lanes */
export function loadColumns(scene, lanes, width = LOAD_COLUMN) {
    const columns = new Columns(scene, width);
    scene.visit(lanes, (item) => columns.add(item, busyOf(item) / lanes.length));
    return columns;
}

/** @param {Scene} scene @param {Columns} columns @param {Band} band @param {number} [full] */
export function paintArea({ context }, { shares, width }, { top, height }, full = 1) {
    const line = new Path2D();
    shares.forEach((share, at) => {
        const y = top + height - (height - 1) * Math.min(share / full, 1) - 0.5;
        line.lineTo(at * width, y);
        line.lineTo((at + 1) * width, y);
    });
    fillUnder(context, line, 0, shares.length * width, top + height);
}

/**
 * @param {CanvasRenderingContext2D} context @param {Path2D} line
 * @param {number} left @param {number} right @param {number} bottom
 */
function fillUnder(context, line, left, right, bottom) {
    context.strokeStyle = context.fillStyle = colours.plot;
    context.stroke(line);
    line.lineTo(right, bottom);
    line.lineTo(left, bottom);
    context.globalAlpha = 0.3;
    context.fill(line);
    context.globalAlpha = 1;
}

/** @type {Painter} */
function paintLoad(scene, lanes, band) {
    paintArea(scene, loadColumns(scene, lanes), inset(band, 1));
}

/** @type {Painter} */
function paintCounter(scene, lanes, band) {
    /** @type {number[][]} */
    const samples = [];
    let [lowest, highest] = [0, -Infinity];
    scene.visit(
        lanes,
        ({ begin, end, count, value, busy, ready, longest }) => {
            const [low, high, last] = count === 1 ? [value, value, value] : [busy, ready, longest];
            samples.push([
                Math.max(scene.x(begin), -2),
                Math.max(scene.x(end), -2),
                low,
                high,
                last,
            ]);
            [lowest, highest] = [Math.min(lowest, low), Math.max(highest, high)];
        },
        true,
    );
    if (samples.length === 0) return;
    const y = (/** @type {number} */ value) =>
        band.top + 0.5 + (band.height - 1) * (1 - (value - lowest) / (highest - lowest || 1));
    const line = new Path2D();
    const right = Math.min(scene.x(scene.trace.outline.end), scene.width);
    samples.forEach(([left, end, low, high, last], i) => {
        for (const value of [high, low]) line.lineTo(left, y(value));
        line.lineTo(end, y(last));
        line.lineTo(samples[i + 1]?.[0] ?? right, y(last));
    });
    fillUnder(scene.context, line, samples[0][0], right, band.top + band.height);
    if (highest > lowest) scene.tag(formatCount(highest), 2, band.top + 5, colours.faint);
    scene.tag(formatCount(lowest), 2, band.top + band.height - 7, colours.faint);
}

/**
 * Draws a mark at most every few pixels, with its label if the next one leaves room.
 * @param {Scene} scene
 * @param {number[]} lanes
 * @param {(x: number, item: Item, room: number, lane: number) => void} mark
 */
function paintMarks(scene, lanes, mark) {
    /** @type {[number, Item, number][]} */
    const marks = [];
    scene.visit(lanes, (item, lane) =>
        marks.push([Math.round(scene.x(item.begin)), { ...item }, lane]),
    );
    marks
        .sort((a, b) => a[0] - b[0])
        .forEach(([x, item, lane], i) => {
            const room = (marks[i + 1]?.[0] ?? Infinity) - x;
            if (room > 0) mark(x, item, Math.min(room, scene.width - x), lane);
        });
}

/** @type {Painter} */
function paintEvents(scene, lanes, { top, height }) {
    const y = top + height / 2;
    paintMarks(scene, lanes, (x, item, room) => {
        if (room < 7 || item.count > 1) {
            scene.bar(item, { top: y - 2, height: 4 }, colours.faint);
        } else {
            scene.polygon(colours.faint, x - 3.5, y, x, y - 3.5, x + 3.5, y, x, y + 3.5);
        }
        if (room > 50 && item.count === 1)
            scene.text(scene.trace.className(item.value), x + 6, y, room - 12, colours.faint);
    });
}

/** @type {Painter} */
function paintMisses(scene, lanes, { top, height }) {
    scene.visit(lanes, (item) => {
        if (item.count === 1 && item.value > 0) {
            scene.bar(
                { begin: item.begin, end: item.begin + item.value },
                { top: top + height, height: 3 },
                colours.alert,
            );
        }
    });
    paintMarks(scene, lanes, (x, item) => {
        scene.bar(item, { top, height: height + 3 }, colours.alert);
        scene.polygon(colours.alert, x - 5, top - 3, x + 6, top - 3, x + 0.5, top + 6);
    });
}

/** Beside the marks, where a row has nothing else to show. @type {Painter} */
export function labelMisses(scene, lanes, { top, height }) {
    paintMarks(scene, lanes, (x, item, room, lane) => {
        const name = scene.trace.threadName(scene.trace.outline.lanes[lane].owner);
        const late = item.count === 1 && item.value > 0 ? ` by ${formatDuration(item.value)}` : "";
        if (room > 60)
            scene.text(
                `${name} missed its deadline${late}`,
                x + 9,
                top + height / 2,
                room - 16,
                colours.alert,
            );
    });
}

/**
 * A fatal error lies at the very end, so near the right edge a flag flies to the left.
 * @type {Painter}
 */
function paintAlerts(scene, lanes, { top, height }) {
    let takenUntil = 0;
    paintMarks(scene, lanes, (at, item, room) => {
        const x = Math.min(at, scene.width - 1);
        const name = scene.trace.className(item.value);
        const needed = scene.context.measureText(name).width + 16;
        const fliesLeft = at + room === scene.width && room < needed;
        scene.bar(item, { top, height }, colours.ink);
        scene.context.fillRect(x, top, 1, height);
        scene.polygon(colours.ink, x, top, x + (fliesLeft ? -9 : 9), top + 4, x, top + 8);
        const y = top + height / 2;
        if (!fliesLeft) scene.text(name, x + 12, y, room - 16, colours.ink);
        else if (x - needed > takenUntil) scene.text(name, x + 4 - needed, y, needed, colours.ink);
        takenUntil = x + Math.min(needed, room);
    });
}

/** @type {Painter} */
function paintInversions(scene, lanes, { top, height }) {
    scene.visit(lanes, (item) =>
        scene.bar(item, { top: top + height - 2, height: 2 }, colours.ink),
    );
}

/** @type {Record<StripKind, Painter | null>} */
export const painters = {
    states: paintStates,
    cpu: barPainter({
        colourOf: (value) => contextColour(contextOf(value)),
        nameOf: ({ trace }, value) => trace.contextName(contextOf(value)),
        isFaded({ pickedThreads }, value) {
            const { isInterrupt, index } = contextOf(value);
            return pickedThreads.size > 0 && !isInterrupt && !pickedThreads.has(index);
        },
        bridges: true,
    }),
    calls: barPainter({
        colourOf: identityColour,
        nameOf: ({ trace }, index) => trace.functionName(index),
    }),
    handler: barPainter({
        colourOf: () => colours.interrupt,
        nameOf: ({ trace }, cpu) => trace.cpuName(cpu),
    }),
    holds: barPainter({
        colourOf: identityColour,
        nameOf: ({ trace }, thread) => trace.threadName(thread),
    }),
    unknown: paintUnknown,
    level: paintCounter,
    load: paintLoad,
    counter: paintCounter,
    events: paintEvents,
    misses: paintMisses,
    alerts: paintAlerts,
    gaps: paintGaps,
    inversions: paintInversions,
    wakeups: null, // Arrows cross rows.
};
