// Where the answers come from: the server, or the file of a report.

/** @param {string} name @param {Record<string, string | number>} [query] */
async function ask(name, query = {}) {
    const words = Object.entries(query).map(([key, value]) => [key, String(value)]);
    const response = await fetch(`${name}?${new URLSearchParams(words)}`).catch(() => {
        throw new Error("The server has stopped. Run 'contrail view' again.");
    });
    if (!response.ok) throw new Error(`The server answered: ${await response.text()}`);
    return response.json();
}

/** @type {typeof ask} */
const askOne = async (name, query) => (await ask(name, query))[0];

/** @type {Source} */
const server = {
    coverage: null,
    held: [],
    outline: () => askOne("outline"),
    figures: () => askOne("figures"),
    thread: (index) => askOne("thread", { index }),
    pieces: (lanes, { begin, end }, cell) =>
        ask("pieces", { lanes: lanes.join(), begin, end, cell }),
    page: (number) => askOne("page", { number }),
    pageAt: (time) => askOne("page", { time }),
    match: (text, first, step) => askOne("match", { text, first, step }),
};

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
 * @param {Outline} outline
 * @param {RawPage[]} pages In order.
 * @returns {Source["match"]}
 */
function matcher(outline, pages) {
    return async (text, first, step) => {
        const wanted = text.toLowerCase();
        for (const { page, events } of step > 0 ? pages : pages.toReversed()) {
            const start = page * outline.events_per_page;
            const index = events[step > 0 ? "findIndex" : "findLastIndex"](
                ([, kind, , thread, fields], i) =>
                    (start + i - first) * step >= 0 &&
                    `${outline.threads[thread]?.name ?? ""} ${outline.classes[kind]} ${fields}`
                        .toLowerCase()
                        .includes(wanted),
            );
            if (index >= 0) return { found: start + index };
        }
        return {};
    };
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
    const [outline, figures, ...parts] = await unpack(answers);
    const coverage = parts.pop();
    /** @type {RawPage[]} */
    const pages = parts.filter((part) => "page" in part).sort((a, b) => a.page - b.page);
    return {
        coverage,
        held: parts.filter((part) => "lane" in part),
        outline: async () => outline,
        figures: async () => figures,
        thread: async () => ({}),
        pieces: async () => [],
        page: async (number) => pages.find(({ page }) => page === number),
        pageAt: pageFinder(pages),
        match: matcher(outline, pages),
    };
}

/** @param {string} answers Those in the page, if any. */
export const openSource = async (answers) => (answers ? openReport(answers) : server);
