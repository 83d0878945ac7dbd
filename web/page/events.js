// The list of events, which follows the view.

import { cell, element, link, replaceKeepingFocus, table } from "contrail/dom.js";

/** @import { Sheet } from "contrail/csv.js" */
/** @import { Timeline } from "contrail/timeline.js" */

const TABLE_ROWS = 80;
const ROWS_BEFORE_CHOSEN = 20;
const LONGEST_FIELDS = 2000;
const LONGEST_TOOLTIP_FIELDS = 400;
const MOST_AT_ONE_TIME = 64;
const HEADINGS = ["Time", "CPU", "Thread", "Event", "Fields"];

export class Events {
    /** @type {TraceEvent[]} */
    #shown = [];
    /** What the list was last scrolled for. */
    #scrolledFor = "";

    /** @param {Timeline} timeline @param {Source} source */
    constructor(timeline, source) {
        this.timeline = timeline;
        this.trace = timeline.trace;
        this.state = timeline.state;
        this.source = source;
        this.state.on(["tab"], () => (this.#scrolledFor = ""));
    }

    /** As many as are at hand. @param {number} first @param {number} count */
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

    get #isChosenInSight() {
        const { begin, end, from, to, event } = this.state.now;
        return event >= 0 && to >= begin && from <= end;
    }

    async #firstInTable() {
        const { event, follows, end } = this.state.now;
        if (follows) return Math.max(this.trace.outline.events - TABLE_ROWS, 0);
        if (this.#isChosenInSight) return Math.max(event - ROWS_BEFORE_CHOSEN, 0);
        return this.#numberAt(this.#anchor, end);
    }

    /** The number of the event beside the chosen one, or beside the view's edge. @param {1 | -1} step */
    async neighbour(step) {
        if (this.#isChosenInSight) return this.state.now.event + step;
        return (await this.#numberAt(this.#anchor)) + Math.min(step, 0);
    }

    /** Nothing happens if there is no such event. @param {number} number */
    async choose(number) {
        const { state } = this;
        const [event] = number < 0 ? [] : await this.#read(number, 1);
        if (!event) return;
        const { time, thread, cpu } = event;
        state.set({ event: number, follows: false, ...state.selectionTo(time) });
        if (time < state.now.begin || time > state.now.end) state.centre(time);
        this.timeline.reveal(this.trace.outline.threads[thread]?.id ? `t${thread}` : `c${cpu}`);
    }

    /** @param {TraceEvent} event */
    #cpuOf({ cpu }) {
        const { id } = this.trace.outline.cpus[cpu] ?? { id: -1 };
        return id < 0 ? null : id;
    }

    /** @param {TraceEvent} event */
    #row(event) {
        const { begin, end, event: chosen } = this.state.now;
        const isOutside = event.time < begin || event.time > end;
        const look = event.number === chosen ? "chosen" : isOutside ? "outside" : "";
        const time = element("button", {}, this.trace.formatTime(event.time));
        time.dataset.key = String(event.number);
        return element(
            "tr",
            { className: `clickable ${look}`, onclick: () => this.choose(event.number) },
            element("td", { className: "number" }, time),
            cell(String(this.#cpuOf(event) ?? "")),
            cell(this.trace.threadName(event.thread)),
            cell(event.name),
            cell(event.fields.slice(0, LONGEST_FIELDS), "fields wide"),
        );
    }

    /** @returns {Sheet} */
    sheet() {
        const lines = this.#shown.map((event) => [
            this.trace.shownTime(event.time) / 1e9,
            this.#cpuOf(event),
            this.trace.threadName(event.thread),
            event.name,
            event.fields,
        ]);
        return [HEADINGS, ...lines];
    }

    #layOut() {
        const events = this.#shown;
        if (events.length === 0) {
            const isLeftOut = this.source.coverage?.is_complete === false;
            const text = isLeftOut
                ? "This report holds no events here."
                : "No events from here on.";
            return [element("p", { className: "faint" }, text)];
        }
        const headings = HEADINGS.map((name, i) =>
            element("th", { className: i === 0 ? "number" : "" }, name),
        );
        const rows = events.map((event) => this.#row(event));
        const earlier = link("Earlier", () => this.choose(events[0].number));
        const later = link("Later", () => this.choose(events[events.length - 1].number));
        return [table(headings, rows), element("p", {}, earlier, " · ", later)];
    }

    /** The list keeps its place unless it is to show other events. @param {HTMLElement} box */
    async render(box) {
        this.#shown = await this.#read(await this.#firstInTable(), TABLE_ROWS);
        replaceKeepingFocus(box, this.#layOut());
        const { follows, event } = this.state.now;
        const purpose = `${this.#shown[0]?.number} ${event}`;
        const chosen = /** @type {HTMLElement | null} */ (box.querySelector("tr.chosen"));
        if (follows) box.scrollTop = box.scrollHeight;
        else if (purpose !== this.#scrolledFor)
            box.scrollTop = chosen ? chosen.offsetTop - box.clientHeight / 2 : 0;
        this.#scrolledFor = purpose;
    }
}
