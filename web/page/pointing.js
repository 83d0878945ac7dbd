// What lies under the pointer, and the words for it.

import { countOf, formatCount, formatDuration, formatExactly } from "contrail/format.js";
import { gapName } from "contrail/painters.js";
import { activityOf, BLOCKED, detailOf, READY, RUNNING } from "contrail/trace.js";

/** @import { Scene } from "contrail/scene.js" */
/** @import { Trace } from "contrail/trace.js" */
/** @typedef {{item: Item, lane: Lane}} Hit */

const REACH = 4;

/** @type {Partial<Record<LaneKind, string>>} */
const NOUNS = {
    states: "state",
    calls: "call",
    handler: "interrupt",
    counter: "sample",
    wakeups: "wake-up",
    gaps: "gap",
    inversions: "inversion",
    cpu: "slice",
    misses: "miss mark",
};

/**
 * A span that is too narrow to point at wins over the wide one beside it.
 * @param {Scene} scene @param {Strip[]} strips @param {number} x
 * @returns {Hit[]} At most one for each strip.
 */
export function findHits(scene, strips, x) {
    const time = scene.time(x);
    const near = { begin: scene.time(x - REACH), end: scene.time(x + REACH) };
    return strips.flatMap(({ kind, lanes }) => {
        /** @type {Hit[]} */
        let hits = [];
        let least = Infinity;
        for (const lane of lanes) {
            scene.pieces.visit(
                lane,
                near,
                scene.pixel,
                (item) => {
                    const distance = Math.max(item.begin - time, time - item.end, 0) / scene.pixel;
                    const isEasy = item.end - item.begin > 2 * REACH * scene.pixel;
                    const score =
                        kind === "counter" && distance > REACH
                            ? REACH + 1
                            : distance + (isEasy ? REACH + 1 : 0);
                    if (score >= least || (isEasy && distance > 0)) return;
                    least = score;
                    hits = [{ item: { ...item }, lane: scene.trace.outline.lanes[lane] }];
                },
                kind === "counter",
            );
        }
        return hits;
    });
}

/** @param {Trace} trace @param {number} value */
function stateName(trace, value) {
    switch (activityOf(value)) {
        case RUNNING:
            return `running on ${trace.cpuName(detailOf(value))}`;
        case READY:
            return "ready";
        case BLOCKED:
            return ["blocked", trace.waitName(value)].filter(Boolean).join(": ");
        default:
            return "off the CPU (the trace does not say whether ready or blocked)";
    }
}

/** @param {Trace} trace @param {Hit} hit */
function nameOf(trace, { item, lane }) {
    const { value } = item;
    const thread = () => trace.threadName(lane.owner);
    switch (lane.kind) {
        case "states":
            return `${thread()} ${stateName(trace, value)}`;
        case "cpu":
            return `${trace.doerName(value)} on ${trace.cpuName(lane.owner)}`;
        case "calls":
            return trace.functionName(value);
        case "handler":
            return `${trace.doerName(2 * lane.owner + 1)} on ${trace.cpuName(value)}`;
        case "wakeups":
            return value > 0 ? `Woken by ${trace.doerName(value - 1)}` : "Woken";
        case "inversions":
            return `Priority inversion: waiting for ${trace.threadName(value)}`;
        case "counter":
            return `${trace.className(lane.owner)} = ${formatCount(value)}`;
        case "gaps":
            return `${lane.owner < 0 ? "All CPUs" : trace.cpuName(lane.owner)}: ${gapName(lane, item)}`;
        case "misses":
            return `${thread()} missed its deadline${value > 0 && item.count === 1 ? ` by ${formatDuration(value)}` : ""}`;
        default:
            return trace.className(value);
    }
}

/** @param {Trace} trace @param {Hit} hit @returns {string[]} */
export function describe(trace, hit) {
    const { item, lane } = hit;
    const length = item.end - item.begin;
    const when = trace.formatTime(item.begin);
    if (item.count === 1)
        return [
            nameOf(trace, hit),
            length > 0 ? `${formatExactly(length)} from ${when}` : `at ${when}`,
        ];
    const heading = `${countOf(item.count, NOUNS[lane.kind] ?? "event")} in ${formatDuration(length)}`;
    const detail =
        lane.kind === "counter"
            ? `${formatCount(item.busy)} to ${formatCount(item.ready)}`
            : item.longest > 0
              ? `Longest: ${nameOf(trace, hit)}, ${formatDuration(item.longest)}`
              : `Among them: ${nameOf(trace, hit)}`;
    return [heading, detail, `from ${when}; zoom in to see each`];
}
