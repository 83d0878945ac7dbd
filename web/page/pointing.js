// What lies under the pointer, and the words for it.

import { countOf, formatCount, formatDuration, formatExactly } from "contrail/format.js";
import { gapName } from "contrail/gaps.js";
import {
    activityOf,
    BLOCKED,
    contextOf,
    detailOf,
    fullName,
    READY,
    RUNNING,
} from "contrail/trace.js";

/** @import { Scene } from "contrail/scene.js" */
/** @import { Trace } from "contrail/trace.js" */
/** @typedef {{item: Item, lane: Lane}} Hit */

const REACH = 4;

/** @param {string} kind */
const hasSamples = (kind) => kind === "counter" || kind === "level";

/** @type {Partial<Record<LaneKind, string>>} */
const NOUNS = {
    states: "state",
    calls: "call",
    handler: "interrupt",
    counter: "sample",
    level: "change",
    holds: "hold",
    unknown: "gap",
    wakeups: "wake-up",
    gaps: "gap",
    inversions: "inversion",
    cpu: "slice",
    misses: "miss mark",
};

/**
 * A span that is too narrow to point at wins over the wide one beside it.
 * @param {Scene} scene @param {Strip[]} strips @param {number} x
 * @returns {Hit[]} One for each strip, but all the gaps that overlap there.
 */
export function findHits(scene, strips, x) {
    const time = scene.time(x);
    const near = { begin: scene.time(x - REACH), end: scene.time(x + REACH) };
    /** @type {{kind: StripKind, lanes: number[]}[]} */
    const searches = strips.flatMap(({ kind, lanes }) =>
        kind === "gaps"
            ? lanes.map((lane) => ({ kind, lanes: [lane] }))
            : [{ kind: /** @type {StripKind} */ (kind), lanes }],
    );
    return searches.flatMap(({ kind, lanes }) => {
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
                        hasSamples(kind) && distance > REACH
                            ? REACH + 1
                            : distance + (isEasy ? REACH + 1 : 0);
                    if (score >= least || (isEasy && distance > 0)) return;
                    least = score;
                    hits = [{ item: { ...item }, lane: scene.trace.outline.lanes[lane] }];
                },
                hasSamples(kind),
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
            return trace.waitOf(value)?.text ?? "blocked";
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
            return `${trace.contextName(contextOf(value))} on ${trace.cpuName(lane.owner)}`;
        case "calls":
            return trace.functionName(value);
        case "handler":
            return `${trace.contextName({ isInterrupt: true, index: lane.owner })} on ${trace.cpuName(value)}`;
        case "wakeups":
            return value > 0
                ? `Woken by ${trace.contextName(contextOf(value - 1))}; click to go there`
                : "Woken";
        case "inversions":
            return `Priority inversion: waiting for ${trace.threadName(value)}`;
        case "counter":
            return `${trace.className(lane.owner)} = ${formatCount(value)}`;
        case "level":
            return `${fullName(trace.outline.table_rows[lane.owner])} = ${formatCount(value)}`;
        case "holds":
            return `${fullName(trace.outline.table_rows[lane.owner])} held by ${trace.threadName(value)}`;
        case "unknown":
            return `What ${trace.cpuName(lane.owner)} ran is not known`;
        case "gaps": {
            const gap = trace.outline.gaps[lane.owner];
            return `${gap.cpu < 0 ? "All CPUs" : trace.cpuName(gap.cpu)}: ${gapName(gap, item)}`;
        }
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
    const hint = `from ${when}; zoom in to see each`;
    if (hasSamples(lane.kind)) {
        const range = `${formatCount(item.busy)} to ${formatCount(item.ready)}`;
        const last = { lane, item: { ...item, value: item.longest } };
        return [nameOf(trace, last), `after ${heading}, of ${range}`, hint];
    }
    const detail =
        item.longest > 0
            ? `Longest: ${nameOf(trace, hit)}, ${formatDuration(item.longest)}`
            : `Among them: ${nameOf(trace, hit)}`;
    return [heading, detail, hint];
}
