// What the user has chosen to see. It lives in the address, so a link restores it.

const SHORTEST_VIEW_NS = 10;
const SAVE_DELAY_MS = 150;

const DEFAULTS = {
    begin: 0,
    end: 0,
    scroll: 0,
    filter: "",
    order: "",
    /** @type {string[]} */ pinned: [],
    /** The rows that were folded or unfolded. @type {string[]} */
    folded: [],
    /** The rows that had a part in the chosen worst case. @type {string[]} */
    involved: [],
    /** The key of the row that stands out. */
    row: "",
    /** The selection. It is a cursor if they are equal, and there is none if they are negative. */
    from: -1,
    to: -1,
    /** A time from which the selection reaches to each event that is chosen, or negative. */
    mark: -1,
    tab: "worst",
    /** "KEY", or "-KEY" for descending. */
    sort: "",
    /** Their addresses, as figures.js makes them. */
    figure: "",
    finding: "",
    search: "",
    event: -1,
    follows: false,
    /** Which input of a campaign is shown, or negative for the pooled figures. */
    run: -1,
    /** What to show first in that run, as campaign.js has it. */
    lead: "",
};

/** @typedef {typeof DEFAULTS} Choices */

/** @param {string} text @param {unknown} example */
function parse(text, example) {
    if (Array.isArray(example)) return text.split(",");
    if (typeof example === "number") return Number.isFinite(Number(text)) ? Number(text) : example;
    return typeof example === "boolean" ? text === "true" : text;
}

/** @returns {Choices} */
export function readAddress() {
    const words = new URLSearchParams(location.hash.slice(1));
    return /** @type {Choices} */ (
        Object.fromEntries(
            Object.entries(DEFAULTS).map(([key, usual]) => {
                const text = words.get(key);
                return [key, text === null ? usual : parse(text, usual)];
            }),
        )
    );
}

export class State {
    now = readAddress();
    /** The length of the trace. */
    extent = 0;
    /** @type {((changed: Set<string>) => void)[]} */
    #listeners = [];
    #saveTimer = 0;
    #isLeaving = false;

    constructor() {
        // This comes at once. A later event would let the old choices be saved over the new ones.
        addEventListener("popstate", () => {
            const choices = readAddress();
            if (choices.run !== this.now.run) return this.#reload();
            this.set(choices);
            this.show(choices.begin, choices.end, choices.follows);
        });
    }

    /** @param {(keyof Choices)[]} keys @param {() => void} listener */
    on(keys, listener) {
        this.#listeners.push((changed) => keys.some((key) => changed.has(key)) && listener());
    }

    /** @param {Partial<Choices>} choices */
    set(choices) {
        const before = /** @type {Record<string, unknown>} */ (this.now);
        const changed = new Set(
            Object.keys(choices).filter(
                (key) =>
                    String(before[key]) !== String(choices[/** @type {keyof Choices} */ (key)]),
            ),
        );
        this.now = { ...this.now, ...choices };
        for (const listener of this.#listeners) listener(changed);
        if (!this.#saveTimer) this.#saveTimer = setTimeout(() => this.#save(), SAVE_DELAY_MS);
    }

    /** Another run is another trace, for which the page starts afresh. */
    #reload() {
        this.#isLeaving = true;
        location.reload();
    }

    /** @param {number} run @param {string} lead */
    openRun(run, lead) {
        this.leave();
        history.replaceState(null, "", `#${new URLSearchParams({ run: String(run), lead })}`);
        this.#reload();
    }

    #save() {
        if (this.#isLeaving) return;
        this.#saveTimer = 0;
        const usual = /** @type {Record<string, unknown>} */ (DEFAULTS);
        const words = Object.entries(this.now)
            .filter(([key, value]) => String(value) !== String(usual[key]))
            .map(([key, value]) => [key, String(value)]);
        history.replaceState(null, "", `#${new URLSearchParams(words)}`);
    }

    /** Call it before a jump, and the browser's Back returns here. */
    leave() {
        clearTimeout(this.#saveTimer);
        this.#save();
        history.pushState(null, "", location.href);
    }

    /** @param {"pinned" | "folded"} list @param {string} key */
    toggle(list, key) {
        const keys = this.now[list];
        this.set({
            [list]: keys.includes(key) ? keys.filter((each) => each !== key) : [...keys, key],
        });
    }

    clearSelection() {
        const { from, to, mark, row, event, figure, finding, involved } = DEFAULTS;
        this.set({ from, to, mark, row, event, figure, finding, involved });
    }

    /** @param {number} time */
    selectionTo(time) {
        const other = this.now.mark < 0 ? time : this.now.mark;
        return { from: Math.min(time, other), to: Math.max(time, other) };
    }

    get width() {
        return this.now.end - this.now.begin;
    }

    /**
     * Moves the view, within the trace. An empty stretch stands for all of it.
     * @param {number} begin @param {number} end
     */
    show(begin, end, follows = false) {
        const wanted = end > begin ? end - begin : Infinity;
        const width = Math.max(
            // Before a live trace has begun, there is nothing to keep the view within.
            follows || this.extent === 0
                ? end - begin || this.width
                : Math.min(wanted, this.extent),
            SHORTEST_VIEW_NS,
        );
        // Far out, fractions of a nanosecond would only lengthen the address.
        const round =
            width > 1e4 ? Math.round : (/** @type {number} */ ns) => Math.round(ns * 1e3) / 1e3;
        const first = round(Math.max(Math.min(follows ? Infinity : begin, this.extent - width), 0));
        this.set({ begin: first, end: round(first + width), follows });
    }

    /** @param {number} factor Above 1 to see more. @param {number} time It stays in its place. */
    zoom(factor, time) {
        const { begin, end, follows } = this.now;
        const scale = Math.max(factor, SHORTEST_VIEW_NS / this.width);
        this.show(time - (time - begin) * scale, time + (end - time) * scale, follows);
    }

    /** @param {number} ns */
    pan(ns) {
        this.show(this.now.begin + ns, this.now.end + ns);
    }

    /** @param {number} time @param {number} [width] */
    centre(time, width = this.width) {
        this.show(time - width / 2, time + width / 2);
    }

    /** Selects a stretch and zooms to it. @param {number} from @param {number} to */
    frame(from, to) {
        this.set({ from, to });
        this.centre((from + to) / 2, Math.max((to - from) * 1.8, 1000));
    }
}
