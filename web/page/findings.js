// The first tab: what went wrong, and the worst of each kind.

import { cell, element, link, table } from "contrail/dom.js";
import { findingAddressOf } from "contrail/figures.js";

/** @import { Panel } from "contrail/panel.js" */
/** @import { Sheet } from "contrail/csv.js" */

const HEADINGS = ["Finding", "Of", "Worst", "Why"];

/** @param {Panel} panel @param {Finding} finding */
function findingRow(panel, finding) {
    const { kind, whose, value, remark, moment, is_bad: isBad } = finding;
    const leadsOn = whose !== null;
    const isChosen = findingAddressOf(finding) === panel.state.now.finding;
    const text =
        value ?? (moment !== undefined ? panel.trace.formatTime(moment) : leadsOn ? "Details" : "");
    return element(
        "tr",
        {
            className: `${leadsOn ? "clickable" : ""} ${isChosen ? "chosen" : ""}`,
            onclick: () => leadsOn && panel.chooseFinding(finding),
        },
        cell(kind, isBad ? "bad" : ""),
        cell(whose ?? ""),
        element("td", { className: "number" }, leadsOn ? link(text, () => {}) : text),
        cell(remark ?? "", "wide wrapped faint"),
    );
}

/** @param {Finding[]} findings @returns {Sheet} */
export const findingsSheet = (findings) => [
    HEADINGS,
    ...findings.map(({ kind, whose, value, remark }) => [kind, whose, value, remark]),
];

/** @param {Panel} panel @param {Figures} figures */
export function renderFindings(panel, { findings, tables, span }) {
    const headings = HEADINGS.map((name, i) =>
        element("th", { className: i === 2 ? "number" : "" }, name),
    );
    const rows = findings.map((finding) => findingRow(panel, finding));
    const reasons = tables.flatMap(({ columns }) =>
        columns.flatMap((each) => each.why_unknown ?? []),
    );
    const { messages, hashes } = panel.trace.outline;
    const notes = [
        `Judged: ${span}`,
        ...messages,
        ...new Set(reasons.map((reason) => `Some figures are unknown: ${reason}.`)),
        ...hashes.map((line) => `SHA-256: ${line}`),
    ];
    return [
        ...(rows.length > 0 ? [table(headings, rows, "findings")] : []),
        ...notes.map((note) => element("p", { className: "faint" }, note)),
    ];
}
