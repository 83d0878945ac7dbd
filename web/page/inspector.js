// Explains one figure: where the time of its worst case went, and how the rest were spread.

import { cell, element, table } from "contrail/dom.js";
import { histogram, isDistribution, nameOf, textOf, titleOf, worstOf } from "contrail/figures.js";
import {
    countOf,
    formatDuration,
    formatInterrupt,
    formatThread,
    formatWait,
} from "contrail/format.js";

/** @import { Figure } from "contrail/figures.js" */
/** @import { Trace } from "contrail/trace.js" */

/** @type {[string, keyof Distribution][]} */
const STATISTICS = [
    ["Min", "min_ns"],
    ["Mean", "mean_ns"],
    ["Median", "p50_ns"],
    ["90%", "p90_ns"],
    ["99%", "p99_ns"],
    ["99.9%", "p999_ns"],
    ["Max", "max_ns"],
];

/** Its words and its colour. @param {Cause} cause */
function describeCause(cause, namesRunner = false) {
    const other = cause.thread ? formatThread(cause.thread) : "others";
    const wait = formatWait(cause.reason, cause.object, cause.owner && formatThread(cause.owner));
    switch (cause.cause) {
        case "running":
            return [namesRunner ? `running ${other}` : "running", "running"];
        case "interrupt":
            return [`in ${formatInterrupt(cause)}`, "interrupt"];
        case "preempted":
            return [`ready while ${other} ran`, "ready"];
        case "off_cpu":
            return [`off the CPU while ${other} ran`, "faint"];
        case "blocked":
            return [
                wait ? `blocked${cause.object ? " on" : ","} ${wait}` : "blocked",
                cause.owner ? "lock" : "faint",
            ];
        default:
            return ["not known", "line"];
    }
}

/** The largest cause in a few words. @param {Instance | undefined} instance */
export function summariseCauses(instance) {
    return (instance?.causes ?? [])
        .filter(({ cause }) => cause !== "unknown")
        .slice(0, 2)
        .map((cause) => `${formatDuration(cause.duration_ns)} ${describeCause(cause)[0]}`)
        .join("; ");
}

/**
 * @param {Cause[]} causes
 * @param {number} whole
 * @param {{owner?: string, depth?: number, namesRunner?: boolean}} options
 * @returns {HTMLElement[]}
 */
function causeRows(causes, whole, { owner, depth = 0, namesRunner } = {}) {
    return causes.flatMap((cause) => {
        const [text, colour] = describeCause(cause, namesRunner);
        const bar = element("i", {
            style: {
                width: `${Math.min((100 * cause.duration_ns) / whole, 100)}%`,
                background: `var(--${colour})`,
            },
        });
        const words = element(
            "td",
            { className: "wide wrapped", style: { paddingLeft: `${14 * depth}px` } },
            owner ? `↳ ${owner} was ${text}` : text,
        );
        return [
            element(
                "tr",
                {},
                element("td", {}, element("div", { className: "share" }, bar)),
                cell(formatDuration(cause.duration_ns), "number"),
                words,
            ),
            ...causeRows(cause.meanwhile ?? [], whole, {
                owner: cause.owner && formatThread(cause.owner),
                depth: depth + 1,
            }),
        ];
    });
}

/** @param {Trace} trace @param {Distribution} distribution @param {FigureRow} row */
function explainWorst(trace, distribution, row) {
    const worst = worstOf(distribution);
    if (!worst) return [];
    const when = trace.formatTime(trace.place(worst.begin_ns, worst.recording));
    const deadline =
        distribution === row.response && row.deadline_ns
            ? ` The deadline is ${formatDuration(row.deadline_ns)}.`
            : "";
    const cut = distribution.unfinished ? " A gap or the end of the trace cut it short." : "";
    return [
        element("p", { className: "faint" }, `The worst case began at ${when}.${deadline}${cut}`),
        element(
            "table",
            { className: "causes" },
            ...causeRows(worst.causes ?? [], worst.end_ns - worst.begin_ns),
        ),
    ];
}

/** @param {Distribution} distribution @param {Stats} stats */
function explainSpread(distribution, stats) {
    if (distribution.count === 0) return [];
    const text = (/** @type {keyof Distribution} */ key) =>
        formatDuration(Number(distribution[key]));
    return [
        histogram(distribution),
        element(
            "div",
            { className: "ends" },
            element("span", {}, text("min_ns")),
            `${countOf(distribution.count, "instance")}, ${text("total_ns")} in all`,
            element("span", {}, text("max_ns")),
        ),
        table(
            STATISTICS.map(([name]) => element("th", {}, name)),
            [element("tr", {}, ...STATISTICS.map(([, key]) => cell(text(key))))],
        ),
        element(
            "p",
            { className: "faint" },
            `Percentiles are within ${stats.percentile_error_percent}%.`,
        ),
    ];
}

/** @param {{reason: string | null, object?: LockObject, count: number, total_ns: number}[]} waits */
function explainWaits(waits) {
    return [
        element(
            "table",
            {},
            ...waits.map(({ reason, object, count, total_ns }) =>
                element(
                    "tr",
                    {},
                    cell(formatDuration(total_ns), "number"),
                    cell(countOf(count, "wait"), "number"),
                    cell(
                        formatWait(reason, object, undefined) || "no reason given",
                        "wide wrapped",
                    ),
                ),
            ),
        ),
    ];
}

/** @param {Figures} figures @param {Figure} figure */
function explainRules({ stats, verdicts }, { subject, row, key }) {
    return verdicts
        .filter(
            (each) =>
                each.subject === subject &&
                each.figure === key &&
                stats[subject][Number(each.row)] === row,
        )
        .map(({ rule, outcome }) =>
            element(
                "p",
                { className: outcome === "passed" ? "faint" : "bad" },
                `Rule ${outcome}: ${rule}`,
            ),
        );
}

/** @param {Trace} trace @param {Stats} stats @param {Figure} figure */
function explainValue(trace, stats, { row, key }) {
    const value = row[key];
    if (isDistribution(value))
        return [...explainWorst(trace, value, row), ...explainSpread(value, stats)];
    if (key.startsWith("peak_load"))
        return [
            element(
                "table",
                {},
                ...causeRows(row.peak_causes ?? [], stats.load_window_ns, { namesRunner: true }),
            ),
        ];
    return key === "blocked_ns" ? explainWaits(row.blocked) : [];
}

/** @param {Trace} trace @param {Figures} figures @param {Figure} figure @param {() => void} onClose */
export function explain(trace, figures, figure, onClose) {
    const { subject, row, key } = figure;
    const heading = element(
        "h2",
        {},
        `${nameOf(subject, row)} · ${titleOf(key)} ${textOf(trace, figure)}`,
        element("button", { ariaLabel: "Close", className: "faint", onclick: onClose }, "✕"),
    );
    return [
        heading,
        ...explainRules(figures, figure),
        ...explainValue(trace, figures.stats, figure),
    ];
}
