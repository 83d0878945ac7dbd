// The figures of `contrail stats` as they came: their names, their text and their histograms.

import { element } from "contrail/dom.js";
import {
    countOf,
    formatCount,
    formatDuration,
    formatInterrupt,
    formatObject,
    formatThread,
} from "contrail/format.js";

/** @import { Trace } from "contrail/trace.js" */

/** One cell of the figures. @typedef {{subject: Subject, row: FigureRow, key: string}} Figure */

const IDENTITY_KEYS = [
    "id",
    "address",
    "name",
    "recording",
    "index",
    "life",
    "object",
    "owner",
    "blocked",
    "peak_causes",
];

/** @type {Record<string, string>} */
const TITLES = {
    cpu_ns: "CPU time",
    wakeup_latency: "Wake-up latency",
    switch_ins: "Switches in",
    interrupt_ns: "In interrupts",
    self: "Self time",
    elapsed: "Elapsed time",
    execution: "Execution time",
    response: "Response time",
};

/** @param {string} key */
export function titleOf(key) {
    const words = key.replace(/_(ns|percent|bytes)$/, "").replaceAll("_", " ");
    return TITLES[key] ?? words[0].toUpperCase() + words.slice(1);
}

/** The figures that some row has a value for. @param {FigureRow[]} rows */
export function keysOf(rows) {
    return Object.keys(rows[0] ?? {}).filter(
        (key) => !IDENTITY_KEYS.includes(key) && rows.some((row) => row[key] !== null),
    );
}

/** @param {Subject} subject @param {FigureRow} row @returns {string} */
export function nameOf(subject, row) {
    switch (subject) {
        case "cpus":
            return row.id === undefined ? "CPU" : `CPU ${row.id}`;
        case "interrupts":
            return formatInterrupt(
                row.name === "softirq" ? { softirq: row.id } : { irq: row.id, name: row.name },
            );
        case "functions":
            return row.name ?? `0x${row.address.toString(16)}`;
        case "threads":
            return (
                formatThread({ id: row.id, name: row.name }) +
                (row.life > 1 ? ` (life ${row.life})` : "")
            );
        case "inversions":
            return `${row.name} behind ${formatThread(row.owner)}${row.object ? ` on ${formatObject(row.object)}` : ""}`;
        default:
            return row.name;
    }
}

/** @param {unknown} value @returns {value is Distribution} */
export const isDistribution = (value) => typeof value === "object" && value !== null;

/** The worst, even if it was cut short. @param {Distribution} distribution */
export const worstOf = (distribution) => distribution.unfinished ?? distribution.worst;

/** What a cell is sorted by. @param {unknown} value */
export const sizeOf = (value) =>
    (isDistribution(value) ? worstOf(value)?.duration_ns : /** @type {number | null} */ (value)) ??
    -Infinity;

/** @param {Trace} trace @param {Figure} figure */
export function textOf(trace, { row, key }) {
    const value = row[key];
    if (sizeOf(value) === -Infinity) return "–";
    if (isDistribution(value))
        return (value.unfinished ? "≥ " : "") + formatDuration(sizeOf(value));
    if (key.endsWith("_at_ns")) return trace.formatTime(trace.place(value, row.recording));
    if (key.endsWith("_ns")) return formatDuration(value);
    if (key.endsWith("_percent")) return `${value.toFixed(2)}%`;
    return key.endsWith("_bytes") ? `${formatCount(value)} B` : formatCount(value);
}

/** Empty bins are left out of the figures, so they show as room between bars. @param {Distribution} distribution */
export function histogram({ histogram: bins = [] }) {
    const tallest = Math.max(...bins.map(([, , count]) => count));
    const [first, last] = [bins[0]?.[0], bins.at(-1)?.[1] ?? 0];
    const percent = (/** @type {number} */ ns) => `${(100 * ns) / (last - first || 1)}%`;
    return element(
        "span",
        { className: "histogram" },
        ...bins.map(([low, high, count], i) =>
            element("i", {
                title: `${formatDuration(low)} to ${formatDuration(high)}: ${countOf(count, "time")}`,
                style: {
                    width: last > first ? percent(high - low) : "8%",
                    marginLeft: percent(i > 0 ? low - bins[i - 1][1] : 0),
                    height: `${(100 * count) / tallest}%`,
                },
            }),
        ),
    );
}
