// Where the answers come from: the server, or the file of a report.

import { searcher } from "contrail/matching.js";

/** A campaign's outline leaves these out. */
const NO_TIMELINE = { events: 0, recordings: [], lanes: [], cpus: [], threads: [], table_rows: [] };

const RETRY_MS = 1000;
const PATIENCE_MS = 5000;
const SILENCE = "The server does not answer, so the page may be out of date. Trying again…";

/**
 * Asks until the server answers.
 * @param {string} url @param {(text: string) => void} showSilence
 */
async function fetchPatiently(url, showSilence) {
    const timer = setTimeout(() => showSilence(SILENCE), PATIENCE_MS);
    for (;;) {
        const answer = await fetch(url)
            .then(async (response) => ({ status: response.status, text: await response.text() }))
            .catch(() => null);
        if (answer && answer.status < 500) {
            clearTimeout(timer);
            showSilence("");
            return answer;
        }
        showSilence(answer ? `The server answered: ${answer.text}` : SILENCE);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
}

/** @param {(text: string) => void} showSilence @returns {Source} */
function openServer(showSilence) {
    /** @param {string} name @param {Record<string, string | number>} [query] */
    async function ask(name, query = {}) {
        const words = Object.entries(query).map(([key, value]) => [key, String(value)]);
        const { status, text } = await fetchPatiently(
            `${name}?${new URLSearchParams(words)}`,
            showSilence,
        );
        if (status !== 200) throw new Error(`The server answered: ${text}`);
        return JSON.parse(text);
    }
    /** @type {typeof ask} */
    const askOne = async (name, query) => (await ask(name, query))[0];
    return {
        coverage: null,
        held: [],
        outline: () => askOne("outline"),
        figures: () => askOne("figures"),
        cells: (table, row) => askOne("cells", { table, row }),
        pieces: (lanes, { begin, end }, cell) =>
            ask("pieces", { lanes: lanes.join(), begin, end, cell }),
        page: (number) => askOne("page", { number }),
        pageAt: (time) => askOne("page", { time }),
        match: (text, first, step) => askOne("match", { text, first, step }),
        count: (text, first) => askOne("count", { text, first }),
    };
}

/** @param {string} base64 */
function inflate(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
    return new Response(stream).arrayBuffer();
}

/** @param {string} answers One JSON text, in batches. @returns {Promise<any[]>} */
async function unpack(answers) {
    const batches = await Promise.all(answers.trim().split(" ").map(inflate));
    return new Response(new Blob(batches)).json();
}

/**
 * Where the time itself has been left out, this gives the next page that begins by `until`.
 * @param {RawPage[]} pages In order.
 * @returns {Source["pageAt"]}
 */
function pageFinder(pages) {
    return async (time, until = time) => {
        const before = pages.findLast(({ events }) => events[0][0] < time);
        const next = pages.find(({ events }) => events[0][0] >= time && events[0][0] <= until);
        const reaches = before && before.events.reduce((sum, [step]) => sum + step, 0) >= time;
        return reaches ? before : (next ?? before ?? pages[0]);
    };
}

/** @param {string} answers @returns {Promise<Source>} */
async function openReport(answers) {
    const [given, figures, fields, ...parts] = await unpack(answers);
    const outline = { ...NO_TIMELINE, ...given };
    const coverage = parts.pop() ?? { is_complete: true, windows: [] };
    /** @type {(RawPage & PageValues)[]} */
    const pages = parts
        .flatMap((part, i) => ("page" in part ? { ...part, ...parts[i + 1] } : []))
        .sort((a, b) => a.page - b.page);
    return {
        coverage,
        held: parts.filter((part) => "lane" in part),
        outline: async () => outline,
        figures: async () => figures,
        cells: async () => ({}),
        pieces: async () => [],
        page: async (number) => pages.find(({ page }) => page === number),
        pageAt: pageFinder(pages),
        ...searcher(outline, fields?.classes, pages),
    };
}

/**
 * @param {string} answers Those in the page, if any. A campaign's runs have a line each.
 * @param {number} run
 * @param {(text: string) => void} showSilence
 * @returns {Promise<Source>}
 */
export async function openSource(answers, run, showSilence) {
    if (!answers) return openServer(showSilence);
    const [first, ...lines] = answers.split("\n");
    const runs = lines.map((line) => parseInt(line));
    const source = await openReport(lines[runs.indexOf(run)]?.split(":")[1] ?? first);
    return { ...source, runs };
}
