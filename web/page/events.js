// The table of events, which follows the view, and the search.

import { byId, cell, element, link, table } from "contrail/dom.js";
import { formatCount } from "contrail/format.js";

/** @import { Timeline } from "contrail/timeline.js" */

const TABLE_ROWS = 80;
const ROWS_BEFORE_CHOSEN = 3;
const LONGEST_FIELDS = 2000;
const LONGEST_TOOLTIP_FIELDS = 400;
const MOST_AT_ONE_TIME = 64;

export class Events {
    /** Counts searches, so that a new one ends the one before. */
    #searches = 0;

    /** @param {Timeline} timeline @param {Source} source */
    constructor(timeline, source) {
        this.timeline = timeline;
        this.trace = timeline.trace;
        this.state = timeline.state;
        this.source = source;
    }

    /** As many as are at hand without a break. @param {number} first @param {number} count */
    async #read(first, count) {
        const size = this.trace.outline.events_per_page;
        const events = [];
        for (let number = Math.floor(first / size); number * size < first + count; number++) {
            const page = await this.source.page(number);
            if (page) events.push(...this.trace.eventsOf(page));
        }
        return events.filter(({ number }) => number >= first && number < first + count);
    }

    /**
     * The number of the first event at the time or after it.
     * @param {number} time @param {number} [until] How far to look in a report with gaps.
     */
    async #numberAt(time, until) {
        const page = await this.source.pageAt(Math.max(Math.ceil(time), 0), until);
        const events = page ? this.trace.eventsOf(page) : [];
        return (
            events.find((event) => event.time >= time)?.number ?? (events.at(-1)?.number ?? -1) + 1
        );
    }

    /** Of the event that a mark stands for. @param {number} time @param {string} name */
    async fieldsAt(time, name) {
        const events = await this.#read(await this.#numberAt(time), MOST_AT_ONE_TIME);
        const found = events.filter((event) => event.time === time && event.name === name);
        return found.length === 1 ? found[0].fields.slice(0, LONGEST_TOOLTIP_FIELDS) : "";
    }

    /** The selection, if it begins in sight, or else the view's left edge. */
    get #anchor() {
        const { begin, end, from } = this.state.now;
        return from >= begin && from <= end ? from : begin;
    }

    async #firstInTable() {
        const { event, from, follows, end } = this.state.now;
        if (follows) return Math.max(this.trace.outline.events - TABLE_ROWS, 0);
        if (event >= 0 && this.#anchor === from) return Math.max(event - ROWS_BEFORE_CHOSEN, 0);
        return this.#numberAt(this.#anchor, end);
    }

    /** @param {TraceEvent} event */
    #choose({ number, time, thread, cpu }) {
        const { state } = this;
        state.set({ event: number, from: time, to: time, follows: false });
        if (time < state.now.begin || time > state.now.end) state.centre(time);
        this.timeline.reveal(this.trace.outline.threads[thread]?.id ? `t${thread}` : `c${cpu}`);
    }

    /** @param {TraceEvent} event */
    #row(event) {
        const { begin, end, event: chosen } = this.state.now;
        const look =
            event.number === chosen
                ? "chosen"
                : event.time < begin || event.time > end
                  ? "outside"
                  : "";
        const cpu = this.trace.outline.cpus[event.cpu]?.id ?? -1;
        return element(
            "tr",
            { className: `clickable ${look}`, onclick: () => this.#choose(event) },
            cell(this.trace.formatTime(event.time), "number"),
            cell(cpu < 0 ? "" : String(cpu)),
            cell(this.trace.threadName(event.thread)),
            cell(event.name),
            cell(event.fields.slice(0, LONGEST_FIELDS), "fields wide"),
        );
    }

    /** @returns {Promise<Node[]>} */
    async render() {
        const events = await this.#read(await this.#firstInTable(), TABLE_ROWS);
        const last = events.at(-1);
        if (!last) {
            const isLeftOut = this.source.coverage?.is_complete === false;
            return [
                element(
                    "p",
                    { className: "faint" },
                    isLeftOut ? "This report holds no events here." : "No events from here on.",
                ),
            ];
        }
        const step = (/** @type {string} */ label, /** @type {number} */ number) =>
            link(label, async () => {
                const [event] = await this.#read(Math.max(number, 0), 1);
                if (event) this.#choose(event);
            });
        const headings = ["Time", "CPU", "Thread", "Event", "Fields"].map((name) =>
            element("th", {}, name),
        );
        return [
            table(
                headings,
                events.map((event) => this.#row(event)),
            ),
            element(
                "p",
                {},
                step("Earlier", events[0].number - TABLE_ROWS + 2 * ROWS_BEFORE_CHOSEN),
                " · ",
                step("Later", last.number),
            ),
        ];
    }

    /**
     * @param {string} text @param {number} first @param {number} step @param {() => boolean} isWanted
     * @returns {Promise<number | undefined>}
     */
    async #scan(text, first, step, isWanted) {
        for (let from = first; from >= 0 && isWanted();) {
            const { found, resume } = await this.source.match(text, from, step);
            if (resume === undefined) return found;
            from = resume;
            if (isWanted()) {
                byId("search-status").textContent =
                    `Searching at ${Math.floor((100 * from) / this.trace.outline.events)}%`;
            }
        }
        return undefined;
    }

    cancelSearch() {
        this.#searches++;
        byId("search-status").textContent = "";
    }

    /** From the chosen event or the view, and round the end. @param {1 | -1} step */
    async search(step) {
        this.cancelSearch();
        const { search: text, event, from } = this.state.now;
        if (!text) return;
        const own = this.#searches;
        const isWanted = () => own === this.#searches;
        const total = this.trace.outline.events;
        const first =
            event >= 0 && this.#anchor === from
                ? event + step
                : (await this.#numberAt(this.#anchor)) + Math.min(step, 0);
        const start = step > 0 ? 0 : total - 1;
        const found =
            (await this.#scan(text, first, step, isWanted)) ??
            (first === start ? undefined : await this.#scan(text, start, step, isWanted));
        const [match] = found === undefined ? [] : await this.#read(found, 1);
        if (!isWanted()) return;
        const among =
            this.source.coverage?.is_complete === false ? " among the report's events" : "";
        byId("search-status").textContent = match
            ? `Event ${formatCount(match.number + 1)} of ${formatCount(total)}`
            : `No match${among}`;
        if (!match) return;
        this.#choose(match);
        this.state.set({ tab: "events" });
    }
}
