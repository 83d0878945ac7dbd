// The first tab: what went wrong, and the worst of each kind.

import { cell, element, link, table } from "contrail/dom.js";
import { isDistribution, nameOf, sizeOf, textOf, titleOf, worstOf } from "contrail/figures.js";
import { countOf, formatDuration } from "contrail/format.js";
import { summariseCauses } from "contrail/inspector.js";

/** @import { Figure } from "contrail/figures.js" */
/** @import { Panel } from "contrail/panel.js" */
/** @typedef {{kind: string, figure?: Figure, at?: number, remark?: string, isBad?: boolean}} Finding */

const MAX_OF_A_KIND = 100;
const LONGEST_SHOWN = 3;

const OUTCOMES = {
    violated: "Rule violated",
    unmatched: "Rule matches nothing",
    inconclusive: "Rule inconclusive",
    passed: "Rule passed",
};

/** @type {[Subject, string, string][]} */
const KINDS = [
    ["threads", "response", "Longest response"],
    ["threads", "wakeup_latency", "Longest wake-up latency"],
    ["intervals", "duration", "Longest interval"],
    ["interrupts", "duration", "Longest interrupt"],
    ["functions", "elapsed", "Longest call"],
];

/** @param {Stats} stats @param {Subject} subject @param {string} key @param {number} count */
function largest(stats, subject, key, count) {
    return stats[subject]
        .filter((row) => sizeOf(row[key]) > 0)
        .sort((a, b) => sizeOf(b[key]) - sizeOf(a[key]))
        .slice(0, count)
        .map((row) => ({ subject, row, key }));
}

/** Misses are best explained by the worst response. @param {FigureRow} row @returns {Figure} */
const figureOfMisses = (row) => ({
    subject: "threads",
    row,
    key: sizeOf(row.response) > 0 ? "response" : "first_miss_at_ns",
});

/** @param {Figures} figures @param {...Verdict["outcome"]} outcomes @returns {Finding[]} */
function findVerdicts({ stats, verdicts }, ...outcomes) {
    return outcomes
        .flatMap((wanted) => verdicts.filter(({ outcome }) => outcome === wanted))
        .map(({ rule, outcome, text, subject, row: index, figure: key, at }) => {
            const finding = {
                kind: OUTCOMES[outcome],
                remark: `${rule} — ${text}`,
                isBad: outcome !== "passed",
            };
            const row = subject && stats[subject][Number(index)];
            if (!subject || !row || !key) return finding;
            return key === "missed_deadlines" && row[key] > 0
                ? { ...finding, figure: figureOfMisses(row) }
                : { ...finding, figure: { subject, row, key }, at };
        });
}

/** @param {Figures} figures @returns {Finding[]} */
function find(figures) {
    const { stats } = figures;
    return [
        ...findVerdicts(figures, "violated", "unmatched", "inconclusive"),
        ...largest(stats, "threads", "missed_deadlines", MAX_OF_A_KIND).map(({ row }) => ({
            kind: countOf(row.missed_deadlines, "missed deadline"),
            figure: figureOfMisses(row),
            isBad: true,
        })),
        ...largest(stats, "inversions", "duration", MAX_OF_A_KIND).map((figure) => ({
            kind: "Priority inversion",
            figure,
            isBad: figure.row.owner_preempted_ns > 0,
        })),
        ...findVerdicts(figures, "passed"),
        ...KINDS.flatMap(([subject, key, kind]) =>
            largest(stats, subject, key, LONGEST_SHOWN).map((figure) => ({ kind, figure })),
        ),
        ...largest(stats, "cpus", "peak_load_percent", 1).map((figure) => ({
            kind: "Highest load",
            figure,
            remark: `in a window of ${formatDuration(stats.load_window_ns)}`,
        })),
    ];
}

/** @param {Panel} panel @param {Finding} finding */
function findingRow(panel, { kind, figure, at, remark, isBad }) {
    const label = cell(kind, isBad ? "bad" : "");
    if (!figure)
        return element("tr", {}, label, cell(""), cell(""), cell(remark ?? "", "wide wrapped"));
    const value = figure.row[figure.key];
    const causes = isDistribution(value) ? summariseCauses(worstOf(value)) : "";
    return element(
        "tr",
        {
            className: `clickable ${panel.isChosen(figure) ? "chosen" : ""}`,
            title: titleOf(figure.key),
            onclick: () => panel.choose(figure, at),
        },
        label,
        cell(nameOf(figure.subject, figure.row)),
        element(
            "td",
            { className: "number" },
            link(textOf(panel.trace, figure), () => {}),
        ),
        cell(remark ?? causes, "wide wrapped faint"),
    );
}

/** @param {Panel} panel @param {Figures} figures */
export async function renderFindings(panel, figures) {
    const headings = ["Finding", "Of", "Worst", "Why"].map((name, i) =>
        element("th", { className: i === 2 ? "number" : "" }, name),
    );
    const findings = find(figures);
    await Promise.all(findings.map(({ figure }) => figure && panel.loadCauses(figure.row)));
    const rows = findings.map((finding) => findingRow(panel, finding));
    const notes = [
        ...panel.trace.outline.messages,
        ...new Set(
            figures.stats.unknown.map(({ reason }) => `Some figures are unknown: ${reason}.`),
        ),
    ];
    return [
        ...(rows.length > 0 ? [table(headings, rows)] : []),
        ...notes.map((note) => element("p", { className: "faint" }, note)),
    ];
}
