// A table of figures, on the page and as a sheet.

import { cell, element, link, table as tableElement } from "contrail/dom.js";
import {
    addressOf,
    cellOf,
    filledColumns,
    hasDetails,
    headingOf,
    textOf,
} from "contrail/figures.js";
import { countOf } from "contrail/format.js";
import { histogram } from "contrail/plots.js";

/** @import { Sheet } from "contrail/csv.js" */
/** @import { Figure } from "contrail/figures.js" */
/** @import { Panel } from "contrail/panel.js" */
/** @import { State } from "contrail/state.js" */
/** @import { Trace } from "contrail/trace.js" */

const BY_NAME = "name";

/** @param {Panel} panel @param {Figure} figure */
function figureCell(panel, figure) {
    const text = textOf(panel.trace, cellOf(figure));
    if (!hasDetails(figure)) return cell(text, "number");
    const bins = cellOf(figure)?.[2]?.histogram;
    return element(
        "td",
        { className: `number ${addressOf(figure) === panel.state.now.figure ? "chosen" : ""}` },
        link(text, () => panel.chooseFigure(figure)),
        bins ? histogram(bins, figure.column.unit) : "",
    );
}

/** @param {Panel} panel @param {TableRow} row */
function nameCell({ timeline }, { label, identity, place }) {
    const onclick = () => timeline.reveal(place ?? "");
    return element(
        "td",
        { className: "name" },
        place ? element("button", { title: "Show its row", onclick }, label) : label,
        identity ? element("span", { className: "faint" }, ` ${identity}`) : "",
    );
}

/** @param {State} state @param {string} key @param {string} title */
function heading(state, key, title) {
    const { sort } = state.now;
    const [first, second] = key === BY_NAME ? [key, `-${key}`] : [`-${key}`, key];
    const onclick = () => state.set({ sort: sort === first ? second : first });
    return element(
        "th",
        {
            className: key === BY_NAME ? "name" : "number",
            ariaSort: sort === key ? "ascending" : sort === `-${key}` ? "descending" : null,
        },
        element("button", { onclick }, title),
    );
}

/** Rows with no value come last either way. @param {Table} table @param {string} sort */
function sorted({ rows, columns }, sort) {
    const [sign, key] = sort.startsWith("-") ? [-1, sort.slice(1)] : [1, sort];
    const collator = new Intl.Collator("en", { numeric: true });
    if (key === BY_NAME) return rows.toSorted((a, b) => sign * collator.compare(a.label, b.label));
    const index = columns.findIndex(({ name }) => name === key);
    const rank = (/** @type {TableRow} */ { cells }) =>
        cells[index] ? sign * cells[index][0] : Number.MAX_VALUE;
    return rows.toSorted((a, b) => rank(a) - rank(b));
}

/** @param {Table} table */
export function tableNotes({ columns, left_out: leftOut }) {
    const notes = columns
        .filter((column) => column.why_unknown)
        .map((column) => `${column.title} is unknown: ${column.why_unknown}.`);
    if (leftOut > 0)
        notes.unshift(`${countOf(leftOut, "lesser row")} left out. 'contrail stats' has them all.`);
    return notes.map((note) => element("p", { className: "faint" }, note));
}

/** @param {Panel} panel @param {Table} table @param {number} rowLimit */
export function renderTable(panel, table, rowLimit, columns = filledColumns(table)) {
    const { state } = panel;
    const headings = columns.map((column) => heading(state, column.name, headingOf(column)));
    const rows = sorted(table, state.now.sort)
        .slice(0, rowLimit)
        .map((row) =>
            element(
                "tr",
                {},
                nameCell(panel, row),
                ...columns.map((column) => figureCell(panel, { table, row, column })),
            ),
        );
    return tableElement([heading(state, BY_NAME, "Name"), ...headings], rows);
}

/** @param {Trace} trace @param {Unit} unit @param {number | null} value */
function sheetNumber(trace, unit, value) {
    if (value === null) return null;
    return unit === "time" ? trace.shownTime(value) / 1e9 : unit === "ppm" ? value / 1e4 : value;
}

/**
 * A figure that is inexact in some row gets two more columns, with its bounds.
 * @param {Trace} trace @param {Table} table @param {Column} column @param {TableRow[]} rows
 */
function sheetColumns(trace, table, column, rows) {
    const suffix = { count: "", ns: " (ns)", bytes: " (B)", ppm: " (%)", time: " (s)" }[
        column.unit
    ];
    const cells = rows.map((row) => cellOf({ table, row, column }));
    /** @type {[string, (cell: NonNullable<Cell>) => number | null][]} */
    const parts = [
        ["", ([value]) => value],
        [", at least", ([value, , details]) => (details?.bounds ? details.bounds[0] : value)],
        [", at most", ([value, , details]) => (details?.bounds ? details.bounds[1] : value)],
    ];
    return parts
        .slice(0, cells.some((each) => each?.[2]?.bounds) ? parts.length : 1)
        .map(([name, pick]) => [
            headingOf(column) + name + suffix,
            ...cells.map((each) => each && sheetNumber(trace, column.unit, pick(each))),
        ]);
}

/** @param {Trace} trace @param {Table} table @param {string} sort @returns {Sheet} */
export function tableSheet(trace, table, sort) {
    const rows = sorted(table, sort);
    const columns = [
        ["Name", ...rows.map(({ label }) => label)],
        ["Identity", ...rows.map(({ identity }) => identity)],
        ...filledColumns(table).flatMap((column) => sheetColumns(trace, table, column, rows)),
    ];
    return columns[0].map((_, line) => columns.map((column) => column[line]));
}
