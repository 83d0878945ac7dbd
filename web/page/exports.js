// What a user takes away: a table, a picture of the timeline, and the page on paper.

import { sheetText } from "contrail/csv.js";
import { byId, element, preformatted } from "contrail/dom.js";
import { filledColumns } from "contrail/figures.js";
import { renderFindings } from "contrail/findings.js";
import { explainInstance } from "contrail/inspector.js";
import { drawPicture } from "contrail/picture.js";
import { renderTable, tableNotes } from "contrail/tables.js";

/** @import { Panel } from "contrail/panel.js" */

/** A wider table is printed in parts. */
const COLUMNS_PER_SHEET = 6;
/** Without it, some spreadsheets do not take the text for UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";

/** @param {string} name @param {Blob | null} blob */
function save(name, blob) {
    if (blob) element("a", { href: URL.createObjectURL(blob), download: name }).click();
}

/** @param {Panel} panel @param {Table} table */
function printedTable(panel, table) {
    const columns = filledColumns(table);
    const parts = Array.from({ length: Math.ceil(columns.length / COLUMNS_PER_SHEET) }, (_, i) =>
        columns.slice(i * COLUMNS_PER_SHEET, (i + 1) * COLUMNS_PER_SHEET),
    );
    return [
        element("h2", {}, table.title),
        ...parts.map((part) => renderTable(panel, table, Infinity, part)),
        ...tableNotes(table),
    ];
}

/** @param {Panel} panel @param {Finding} finding */
const printedCauses = (panel, { kind, whose, value, instance, lines }) => [
    element("h3", {}, `${kind} · ${whose} ${value ?? ""}`),
    ...explainInstance(panel, instance),
    ...preformatted(lines),
];

/** @param {Panel} panel */
function preparePrint(panel) {
    const { figures, timeline, trace } = panel;
    const faults =
        figures?.findings.filter((each) => each.is_bad && (each.instance || each.lines)) ?? [];
    const tables = figures?.tables.filter(({ rows }) => rows.length > 0) ?? [];
    byId("paper").replaceChildren(
        element("h1", {}, trace.outline.title),
        element("p", {}, byId("summary").textContent ?? ""),
        element("p", { className: "bad" }, trace.outline.cautions.join(" · ")),
        ...(figures ? renderFindings(panel, figures) : []),
        trace.outline.runs ? "" : drawPicture(timeline),
        ...faults.flatMap((finding) => printedCauses(panel, finding)),
        ...tables.flatMap((table) => printedTable(panel, table)),
    );
}

/** @param {Panel} panel */
export function addExports(panel) {
    const { trace, state, timeline } = panel;
    byId("copy").onclick = async () => {
        // A spreadsheet splits pasted text at tabs.
        await navigator.clipboard.writeText(sheetText(panel.sheet(), "\t"));
        byId("copy").textContent = "Copied";
    };
    byId("copy").onblur = () => (byId("copy").textContent = "Copy");
    byId("save-table").onclick = () =>
        save(
            `${trace.outline.title}-${state.now.tab}.csv`,
            new Blob([BYTE_ORDER_MARK, sheetText(panel.sheet(), ",")], { type: "text/csv" }),
        );
    byId("save-picture").onclick = () =>
        drawPicture(timeline).toBlob((blob) => save(`${trace.outline.title}.png`, blob));
    addEventListener("beforeprint", () => preparePrint(panel));
    addEventListener("afterprint", () => byId("paper").replaceChildren());
}
