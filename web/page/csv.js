// Tables as text that a spreadsheet reads.

/** @typedef {(string | number | null)[][]} Sheet */

/** A spreadsheet would take these for a formula, a number, a date or a truth value. */
const MISREAD = /^\s*([=+\-@]|[\d.][\d\s.,:/%e+-]*$|(true|false)$)/i;

/** @param {string | number | null} value */
function field(value) {
    if (typeof value !== "string") return String(value ?? "");
    return `"${MISREAD.test(value) ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

/** @param {Sheet} sheet @param {string} separator */
export const sheetText = (sheet, separator) =>
    sheet.map((line) => `${line.map(field).join(separator)}\r\n`).join("");
