// The search of a report, which does what src/output/view/search.c does for the server.

import { bitsOf, compileCondition } from "contrail/condition.js";

/** @typedef {FieldValues & {thread?: Thread, name: string, text: string}} Candidate */

/** @param {bigint} number @returns {(candidate: Candidate) => boolean} */
const numberTest =
    (number) =>
    ({ thread, fields, event }) =>
        thread?.id === Number(number) ||
        event.some(
            (raw, i) =>
                raw !== null && fields.event[i].kind === "integer" && bitsOf(raw) === number,
        );

/** @param {string} text */
const lowerAscii = (text) => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

/**
 * What looks like a condition and is none is taken as text, and the remark says why.
 * @param {string} text @returns {{test: (candidate: Candidate) => boolean, remark?: string}}
 */
function compileSearch(text) {
    if (/^(0x[\da-f]+|\d+)$/i.test(text)) return { test: numberTest(BigInt(text)) };
    let remark;
    try {
        if (/[=<>~&|!]/.test(text)) return { test: compileCondition(text) };
    } catch (error) {
        if (!(error instanceof SyntaxError)) throw error;
        remark = error.message;
    }
    const wanted = lowerAscii(text);
    return {
        test: (each) =>
            lowerAscii(`${each.thread?.name ?? ""} ${each.name} ${each.text}`).includes(wanted),
        remark,
    };
}

/**
 * @param {Outline} outline
 * @param {ClassFields[]} classFields
 * @param {(RawPage & PageValues)[]} pages In order.
 * @returns {Pick<Source, "match" | "count">}
 */
export function searcher({ threads, classes, events_per_page: pageSize }, classFields, pages) {
    /** @param {RawPage & PageValues} page @param {(candidate: Candidate) => boolean} test */
    function searchPage({ page, events, values }, test) {
        /** @type {RawValue[][]} */
        const packets = [];
        return events.flatMap(([, kind, , thread, text], i) => {
            const [given, ...event] = values[i];
            const packet = packets[typeof given === "number" ? given : packets.push(given) - 1];
            const [name, fields] = [classes[kind] ?? "", classFields[kind]];
            const isHit = test({ thread: threads[thread], name, text, fields, event, packet });
            return isHit ? page * pageSize + i : [];
        });
    }
    /** @type {{text?: string, hits: number[], remark?: string}} */
    let last = { hits: [] };
    /** @param {string} text */
    function search(text) {
        if (text === last.text) return last;
        const { test, remark } = compileSearch(text);
        return (last = { text, hits: pages.flatMap((page) => searchPage(page, test)), remark });
    }
    return {
        count: async (text) => ({ hits: search(text).hits.length }),
        async match(text, first, step) {
            const { hits, remark } = search(text);
            const found =
                step > 0 ? hits.find((hit) => hit >= first) : hits.findLast((hit) => hit <= first);
            return { found, remark };
        },
    };
}
