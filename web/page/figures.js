// Reads the generic tables. Nothing in the page knows a subject or a figure by name.

/** @import { Trace } from "contrail/trace.js" */

/** One cell of a table. @typedef {{table: Table, row: TableRow, column: Column}} Figure */

/** @param {Figure} figure @param {string | null} [name] Of another column. @returns {Cell} */
export function cellOf({ table, row, column }, name = column.name) {
    return row.cells[table.columns.findIndex((each) => each.name === name)] ?? null;
}

/** The details of the cell whose worst instance explains this one. @param {Figure} figure @returns {CellDetails} */
export function witnessOf(figure) {
    const details = cellOf(figure, figure.column.witness ?? figure.column.name)?.[2] ?? {};
    const { instance_in: other } = details;
    return other ? { ...details, instance: cellOf(figure, other)?.[2]?.instance } : details;
}

/** When it had its worst moment, if a column says. @param {Figure} figure */
export const momentOf = (figure) =>
    cellOf(figure, figure.column.unit === "time" ? figure.column.name : figure.column.time)?.[0];

/** Whether there is more to say about it than its text. @param {Figure} figure */
export const hasDetails = (figure) =>
    cellOf(figure) !== null &&
    Boolean(
        cellOf(figure)?.[2] ?? witnessOf(figure).is_explained ?? momentOf(figure) !== undefined,
    );

/** @param {Trace} trace @param {Cell} cell */
export const textOf = (trace, cell) => (cell ? (cell[1] ?? trace.formatTime(cell[0])) : "–");

/** @param {Column} column */
export const headingOf = ({ title, statistic }) => (statistic ? `${title}, ${statistic}` : title);

/** Those that some row has a value for. @param {Table} table */
export const filledColumns = ({ columns, rows }) =>
    columns.filter((_, i) => rows.some(({ cells }) => cells[i] !== null));

/** It does not change when a live trace reorders the rows. @param {Figure} figure */
export const addressOf = ({ table, row, column }) => `${table.name}/${row.number}/${column.name}`;

/** @param {Figures} figures @param {string} address @returns {Figure | undefined} */
export function findFigure({ tables }, address) {
    const [tableName, number, columnName] = address.split("/");
    const table = tables.find(({ name }) => name === tableName);
    const row = table?.rows.find((each) => String(each.number) === number);
    const column = table?.columns.find(({ name }) => name === columnName);
    return table && row && column && { table, row, column };
}

/** @param {Finding} finding */
export const figureAddressOf = ({ table, row, column }) =>
    table ? `${table}/${row}/${column}` : "";

/** It is the same for the same finding in later figures of a live trace. @param {Finding} finding */
export const findingAddressOf = (finding) =>
    [finding.kind, finding.event ?? figureAddressOf(finding), finding.line ?? ""].join("/");
