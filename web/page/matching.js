// The search of a report. With no server to ask, it has only the events' text, so of the language of
// --where it takes one comparison of a field with a number or a quoted string.

const NUMBER = String.raw`-?(?:0x[\da-f]+|\d+(?:\.\d+)?(?:e[+-]?\d+)?)`;
const STRING = String.raw`"(?:[^"\\]|\\.)*"`;
const COMPARISON = new RegExp(
    String.raw`^\s*(\w+)\s*(==?|!=|<=?|>=?)\s*(${NUMBER}|${STRING}|'[^'\\]*')\s*$`,
    "i",
);
/** An enumeration is printed as its label, and then its number. */
const FIELD = new RegExp(
    String.raw`(\w+) = (?:\( (${STRING}|<unknown>)[^:]*: container = )?(${NUMBER}\b|${STRING})`,
    "gi",
);

/** @typedef {bigint | number | string} Value */
/** @typedef {{thread?: Thread, name: string, cpu?: number, fields: string}} Candidate */

/** @param {string} text @returns {Value} */
function parseValue(text) {
    if (/^["']/.test(text)) return text.slice(1, -1);
    const size = text.replace("-", "");
    return /^(0x|\d+$)/i.test(size) ? BigInt(size) * (size === text ? 1n : -1n) : Number(text);
}

/** @param {string} fields @returns {[string, Value][]} */
const valuesOf = (fields) =>
    [...fields.matchAll(FIELD)].flatMap(([, name, label, value]) =>
        [label, value]
            .filter(Boolean)
            .map((text) => /** @type {[string, Value]} */ ([name, parseValue(text)])),
    );

/** @param {Value} left @param {string} operator @param {Value} right */
function compare(left, operator, right) {
    if ((typeof left === "string") !== (typeof right === "string")) return false;
    const outcome = left < right ? "<" : left > right ? ">" : "=";
    return operator === "!=" ? outcome !== "=" : operator.includes(outcome);
}

/** @param {string} text @returns {{test: (event: Candidate) => boolean, remark?: string}} */
export function compileSearch(text) {
    if (/^(0x[\da-f]+|\d+)$/i.test(text)) {
        const number = BigInt(text);
        return {
            test: ({ thread, fields }) =>
                thread?.id === Number(number) ||
                valuesOf(fields).some(([, value]) => value === number),
        };
    }
    const [, field, operator, literal] = COMPARISON.exec(text) ?? [];
    if (field) {
        const wanted = parseValue(literal);
        const isCpu = ["cpu", "cpu_id"].includes(field);
        return {
            test: ({ cpu, fields }) =>
                valuesOf(isCpu ? `${field} = ${cpu}` : fields).some(
                    ([name, value]) => name === field && compare(value, operator, wanted),
                ),
        };
    }
    const wanted = text.toLowerCase();
    return {
        test: ({ thread, name, fields }) =>
            `${thread?.name ?? ""} ${name} ${fields}`.toLowerCase().includes(wanted),
        remark: /[=<>~&|!]/.test(text)
            ? "A report takes one comparison, like tid == 7. For all of --where, use 'contrail view'."
            : undefined,
    };
}
