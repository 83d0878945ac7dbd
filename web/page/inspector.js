// Explains one finding or figure: where the time of its instance went, and how the rest were spread.

import { explainPooledFigure, explainPooledRule } from "contrail/campaign.js";
import { cell, element, link, table } from "contrail/dom.js";
import { cellOf, figureAddressOf, addressOf, textOf, witnessOf } from "contrail/figures.js";
import { formatAmount, formatCount, formatDuration } from "contrail/format.js";
import { ends, histogram, scatter } from "contrail/plots.js";
import { fullName } from "contrail/trace.js";

/** @import { Figure } from "contrail/figures.js" */
/** @import { Panel } from "contrail/panel.js" */

/** @param {string} text */
const note = (text, className = "faint") => element("p", { className }, text);

/** @param {number} share @param {string} colour @param {number} [offset] A share as well. */
function bar(share, colour, offset = 0) {
    const style = {
        marginLeft: `${100 * offset}%`,
        width: `${100 * Math.min(share, 1)}%`,
        background: `var(--${colour})`,
    };
    return element("td", {}, element("div", { className: "share" }, element("i", { style })));
}

/** @param {Cause[]} causes @param {number} whole @returns {HTMLElement[]} */
function causeRows(causes, whole, depth = 0) {
    return causes.flatMap(([ns, text, colour, , meanwhile]) => [
        element(
            "tr",
            {},
            bar(ns / whole, colour),
            cell(formatDuration(ns), "number"),
            element(
                "td",
                { className: "wide wrapped", style: { paddingLeft: `${14 * depth}px` } },
                `${depth > 0 ? "↳ " : ""}${text}${meanwhile ? ", who was:" : ""}`,
            ),
        ),
        ...causeRows(meanwhile ?? [], whole, depth + 1),
    ]);
}

/** @param {Panel} panel @param {Instance | undefined} instance */
export function explainInstance({ trace }, instance) {
    if (!instance) return [];
    const { begin, end, length, causes } = instance;
    if (length === 0) return [note(`At ${trace.formatTime(begin)}`)];
    // One that began before the chosen times has no beginning on the timeline.
    const [edge, time] = length > end - begin ? ["up to", end] : ["from", begin];
    const stretch = `The ${formatDuration(length)} ${edge} ${trace.formatTime(time)}`;
    return causes.length === 0
        ? [note(stretch)]
        : [note(`${stretch} went on:`), element("table", {}, ...causeRows(causes, length))];
}

/**
 * Those with an instance lie in their bars as they do in time.
 * @param {Panel} panel @param {Portion[]} [portions]
 */
function explainPortions(panel, portions = []) {
    const instances = portions.flatMap(({ instance }) => instance ?? []);
    const first = Math.min(...instances.map(({ begin }) => begin));
    const reach = Math.max(...instances.map(({ end }) => end)) - first || 1;
    const largest = Math.max(...portions.map(({ value }) => value), 1);
    const rows = portions.flatMap(({ label, value, text, instance }) => [
        element(
            "tr",
            {},
            instance
                ? bar(
                      (instance.end - instance.begin) / reach,
                      "plot",
                      (instance.begin - first) / reach,
                  )
                : bar(value / largest, "plot"),
            cell(text, "number"),
            element(
                "td",
                { className: "wide wrapped" },
                instance ? link(label, () => panel.visit(instance)) : label,
            ),
        ),
        ...causeRows(instance?.causes ?? [], reach, 1),
    ]);
    return rows.length > 0 ? [element("table", { className: "portions" }, ...rows)] : [];
}

/** @param {Panel} panel @param {CellDetails} details @param {Unit} unit */
function plotOverTime(panel, { series = [], run_length: runLength = 1 }, unit) {
    const { trace } = panel;
    const { end } = trace.outline;
    const dots = series.map(([value, begin, length, thread]) => ({
        x: begin,
        y: value,
        title: `${formatAmount(value, unit)} at ${trace.formatTime(begin)}`,
        onclick: () => panel.visit({ begin, end: begin + length, thread }),
    }));
    const kept =
        runLength > 1 ? `least and most of each ${formatCount(runLength)}` : "each instance";
    return dots.length < 2
        ? []
        : [
              scatter(dots, { begin: 0, end }, unit),
              ends(trace.formatTime(0), kept, trace.formatTime(end)),
          ];
}

/** @param {Panel} panel @param {Figures} figures @param {CellDetails} details @param {Unit} unit */
function explainSpread(panel, figures, details, unit) {
    const { histogram: bins, statistics } = details;
    if (!bins || !statistics) return [];
    const [lowest, highest] = [bins[0][0], bins[bins.length - 1][1]];
    const pairs = figures.statistics.map((name, i) =>
        element("span", {}, element("span", { className: "faint" }, name), ` ${statistics[i]}`),
    );
    return [
        ...plotOverTime(panel, details, unit),
        histogram(bins, unit),
        ends(formatAmount(lowest, unit), "", formatAmount(highest, unit)),
        element("div", { className: "statistics" }, ...pairs),
        note(`Percentiles are within ${figures.percentile_error_percent}%.`),
    ];
}

/** The other figures that the same instance explains. @param {Panel} panel @param {Figure} figure */
function listRelated({ trace }, figure) {
    const witness = figure.column.witness ?? figure.column.name;
    const related = figure.table.columns.filter(
        (each) => each !== figure.column && (each.witness ?? each.name) === witness,
    );
    const filled = related.filter(({ name }) => cellOf(figure, name));
    const headings = filled.map(({ title }) => element("th", {}, title));
    const cells = filled.map(({ name }) => cell(textOf(trace, cellOf(figure, name))));
    return filled.length > 0 ? [table(headings, [element("tr", {}, ...cells)])] : [];
}

/** @param {Panel} panel @param {Figures} figures @param {Figure} figure @param {Finding} [finding] */
function explainFigure(panel, figures, figure, finding) {
    const own = cellOf(figure)?.[2] ?? {};
    const witness = witnessOf(figure);
    const unit = figure.table.columns.find(({ name }) => name === figure.column.witness)?.unit;
    const rules = figures.findings.filter(
        (each) => each.line && each !== finding && figureAddressOf(each) === addressOf(figure),
    );
    const instance = finding ? finding.instance : witness.instance;
    const isWorst = instance?.begin === witness.instance?.begin;
    const portions = isWorst ? own.portions : [];
    // The causes of the last hop's thread do not explain the hops before.
    const hasHops = portions?.some((each) => each.instance);
    return [
        ...rules.map(({ kind, remark, is_bad: isBad }) =>
            note(`${kind}: ${remark}`, isBad ? "bad" : "faint"),
        ),
        ...(own.doubt ? [note(`Not exact: ${own.doubt}.`)] : []),
        ...(witness.is_unfinished && isWorst ? [note("This instance was not seen whole.")] : []),
        ...explainPortions(panel, portions),
        ...explainInstance(panel, instance && hasHops ? { ...instance, causes: [] } : instance),
        ...explainPooledFigure(panel, figure),
        ...listRelated(panel, figure),
        ...explainSpread(panel, figures, witness, unit ?? figure.column.unit),
    ];
}

/** @param {Panel} panel @param {Finding} finding */
function explainCrash(panel, { moment = 0, last_calls: calls = [] }) {
    return [
        note(`At ${panel.trace.formatTime(moment)}. The event list has what came just before.`),
        note(
            calls.length > 0
                ? "The thread's last calls:"
                : "The trace has no calls of this thread.",
        ),
        ...explainPortions(panel, calls),
    ];
}

/** @param {Panel} panel @param {Figure} [figure] @param {Finding} [finding] */
function titleOf({ trace }, figure, finding) {
    if (finding) return `${finding.kind} · ${finding.whose} ${finding.value ?? ""}`;
    if (!figure) return "";
    const { label: name, identity } = figure.row;
    const whose = `${figure.table.name} ${fullName({ name, identity, has_namesake: true })}`;
    return `${figure.column.title} · ${whose} ${textOf(trace, cellOf(figure))}`;
}

/** @param {Panel} panel @param {Figures} figures @param {Figure} [figure] @param {Finding} [finding] */
export function explain(panel, figures, figure, finding) {
    const onclick = () => panel.state.set({ figure: "", finding: "", involved: [] });
    const close = element("button", { ariaLabel: "Close", className: "faint", onclick }, "✕");
    const hasOwnRemark = finding && (finding.line || finding.last_calls);
    return [
        element("h2", {}, titleOf(panel, figure, finding), close),
        ...(hasOwnRemark ? [note(finding.remark ?? "", finding.is_bad ? "bad" : "faint")] : []),
        ...(finding?.last_calls ? explainCrash(panel, finding) : []),
        ...(finding ? explainPooledRule(panel, finding) : []),
        ...(figure ? explainFigure(panel, figures, figure, finding) : []),
    ];
}
