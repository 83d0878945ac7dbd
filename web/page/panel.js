// The tabs under the timeline, and the tables of figures.

import { byId, cell, element, link, serially, table } from "contrail/dom.js";
import {
    histogram,
    isDistribution,
    keysOf,
    nameOf,
    sizeOf,
    textOf,
    titleOf,
    worstOf,
} from "contrail/figures.js";
import { renderFindings } from "contrail/findings.js";
import { countOf } from "contrail/format.js";
import { explain } from "contrail/inspector.js";

/** @import { Events } from "contrail/events.js" */
/** @import { Figure } from "contrail/figures.js" */
/** @import { Timeline } from "contrail/timeline.js" */

const ROWS_AT_A_TIME = 100;
const MAX_INVOLVED = 8;

/** @type {[string, string][]} */
const TABS = [
    ["worst", "Worst cases"],
    ["events", "Events"],
    ["threads", "Threads"],
    ["cpus", "CPUs"],
    ["interrupts", "Interrupts"],
    ["functions", "Functions"],
    ["kinds", "Event kinds"],
    ["intervals", "Intervals"],
    ["inversions", "Inversions"],
];

/** The figure that says when another had its worst moment. @type {Record<string, string>} */
const DATED_BY = {
    peak_load_percent: "peak_load_at_ns",
    missed_deadlines: "first_miss_at_ns",
    stack_used_bytes: "stack_at_ns",
    stack_free_bytes: "stack_at_ns",
};

/** @param {string} tab */
const subjectOf = (tab) => /** @type {Subject} */ (tab === "kinds" ? "events" : tab);

/** It does not change when a live trace reorders the rows. @param {Figure} figure */
const addressOf = ({ subject, row, key }) =>
    `${subject}/${key}/${row.index ?? `${nameOf(subject, row)}@${row.address ?? row.id ?? ""}`}`;

/** @param {Cause[]} causes @returns {(number | undefined)[]} */
const threadsIn = (causes = []) =>
    causes.flatMap(({ thread, owner, meanwhile }) => [
        (thread ?? owner)?.index,
        ...threadsIn(meanwhile),
    ]);

export class Panel {
    /** @type {Figures | null} */
    #figures = null;
    #rowLimit = ROWS_AT_A_TIME;

    /** @param {Timeline} timeline @param {Events} events @param {Source} source */
    constructor(timeline, events, source) {
        this.timeline = timeline;
        this.trace = timeline.trace;
        const state = (this.state = timeline.state);
        this.events = events;
        this.source = source;
        state.on(["tab"], () => {
            this.#rowLimit = ROWS_AT_A_TIME;
            byId("content").scrollTo(0, 0);
        });
        state.on(["tab", "sort", "figure"], () => this.render());
        state.on(
            ["begin", "end", "from", "event", "follows"],
            () => state.now.tab === "events" && this.render(),
        );
    }

    /** @param {Figures} figures */
    setFigures(figures) {
        this.#figures = figures;
        this.render();
    }

    /** @param {Figure} figure */
    isChosen(figure) {
        return addressOf(figure) === this.state.now.figure;
    }

    /** @param {FigureRow} row */
    async loadCauses(row) {
        if (!row.is_brief) return;
        Object.assign(row, await this.source.thread(row.index));
        delete row.is_brief;
    }

    /**
     * Jumps to the figure's worst moment, or to another, and explains it.
     * @param {Figure} figure @param {number} [moment]
     */
    async choose(figure, moment = undefined) {
        const { subject, row, key } = figure;
        await this.loadCauses(row);
        const worst =
            isDistribution(row[key]) && moment === undefined ? worstOf(row[key]) : undefined;
        const time = row[key.endsWith("_at_ns") ? key : DATED_BY[key]] ?? null;
        const at = moment ?? (time === null ? undefined : this.trace.place(time, row.recording));
        const threads = [worst?.thread_index, ...threadsIn(worst?.causes)].filter(
            (index) => index !== undefined,
        );
        const involved = [...new Set(threads)].slice(0, MAX_INVOLVED).map((index) => `t${index}`);
        if (worst || at !== undefined) this.state.leave();
        this.state.set({
            figure: addressOf(figure),
            event: -1,
            involved: involved.length > 1 ? involved : [],
        });
        if (worst) {
            this.state.frame(
                this.trace.place(worst.begin_ns, worst.recording),
                this.trace.place(worst.end_ns, worst.recording),
            );
        } else if (at !== undefined) {
            if (subject === "cpus")
                this.state.frame(at, at + Number(this.#figures?.stats.load_window_ns));
            else this.#showMoment(at, 4 * (row.deadline_ns ?? 1e6));
        }
        const rowKey = this.#rowKeyOf(figure, worst);
        for (const other of this.state.now.involved.toReversed()) this.timeline.reveal(other);
        if (rowKey) this.timeline.reveal(rowKey);
    }

    /** @param {number} time @param {number} width */
    #showMoment(time, width) {
        this.state.set({ from: time, to: time });
        this.state.centre(time, width);
    }

    /** @param {Figure} figure @param {Instance | undefined} worst */
    #rowKeyOf({ subject, row }, worst) {
        const { cpus, interrupts } = this.trace.outline;
        if (subject === "cpus") return `c${cpus.findIndex(({ id }) => id === row.id)}`;
        if (subject === "interrupts") {
            const kind = row.name === "softirq" ? "softirq" : "irq";
            return `i${interrupts.findIndex((interrupt) => interrupt?.[kind] === row.id)}`;
        }
        const thread = worst?.thread_index ?? row.index;
        return thread === undefined ? "" : `t${thread}`;
    }

    /** @param {Figure} figure */
    #figureCell(figure) {
        const { row, key } = figure;
        const text = textOf(this.trace, figure);
        const value = row[key];
        const leadsOn =
            isDistribution(value) ||
            key === "blocked_ns" ||
            (row[key.endsWith("_at_ns") ? key : DATED_BY[key]] ?? null) !== null;
        if (value === null || !leadsOn) return cell(text, "number");
        return element(
            "td",
            { className: `number ${this.isChosen(figure) ? "chosen" : ""}` },
            link(text, () => this.choose(figure)),
            isDistribution(value) ? histogram(value) : "",
        );
    }

    /** @param {Subject} subject @param {FigureRow} row */
    #nameCell(subject, row) {
        const name = nameOf(subject, row);
        const key = this.#rowKeyOf({ subject, row, key: "name" }, undefined);
        if (!key || (subject === "threads" && row.id === 0)) return cell(name, "name");
        const onclick = () => this.timeline.reveal(key);
        return element(
            "td",
            { className: "name" },
            element("button", { title: "Show its row", onclick }, name),
        );
    }

    /** @param {string} key @param {string} title */
    #heading(key, title) {
        const { sort } = this.state.now;
        const first = key === "name" ? key : `-${key}`;
        const next = sort === first ? (key === "name" ? `-${key}` : key) : first;
        return element(
            "th",
            {
                className: key === "name" ? "" : "number",
                ariaSort: sort === key ? "ascending" : sort === `-${key}` ? "descending" : null,
            },
            element("button", { onclick: () => this.state.set({ sort: next }) }, title),
        );
    }

    /** Rows with no value come last either way. @param {Subject} subject @param {FigureRow[]} rows */
    #sorted(subject, rows) {
        const { sort } = this.state.now;
        const [sign, key] = sort.startsWith("-") ? [-1, sort.slice(1)] : [1, sort];
        const collator = new Intl.Collator("en", { numeric: true });
        if (key === "name")
            return rows.toSorted(
                (a, b) => sign * collator.compare(nameOf(subject, a), nameOf(subject, b)),
            );
        const rank = (/** @type {FigureRow} */ row) =>
            sizeOf(row[key]) === -Infinity ? Number.MAX_VALUE : sign * sizeOf(row[key]);
        return rows.toSorted((a, b) => rank(a) - rank(b));
    }

    /** @param {Subject} subject @param {Figures} figures */
    #renderTable(subject, { stats, left_out }) {
        const all = stats[subject] ?? [];
        const keys = keysOf(all);
        const headings = keys.map((key) =>
            this.#heading(
                key,
                titleOf(key) + (all.some((row) => isDistribution(row[key])) ? ", max" : ""),
            ),
        );
        const rows = this.#sorted(subject, all)
            .slice(0, this.#rowLimit)
            .map((row) =>
                element(
                    "tr",
                    {},
                    this.#nameCell(subject, row),
                    ...keys.map((key) => this.#figureCell({ subject, row, key })),
                ),
            );
        const more = link(`Show more of ${countOf(all.length, "row")}`, () => {
            this.#rowLimit *= 3;
            this.render();
        });
        const notes = stats.unknown
            .filter((each) => each.subject === subject)
            .map(({ figure, reason }) => `${titleOf(figure)} is unknown: ${reason}.`);
        if (left_out[subject] > 0)
            notes.unshift(
                `${countOf(left_out[subject], "lesser row")} left out. 'contrail stats' has them all.`,
            );
        return [
            table([this.#heading("name", "Name"), ...headings], rows),
            ...(all.length > rows.length ? [element("p", {}, more)] : []),
            ...notes.map((note) => element("p", { className: "faint" }, note)),
        ];
    }

    #renderTabs() {
        const { state } = this;
        const tabs = TABS.filter(
            ([tab], i) => i < 2 || this.#figures?.stats[subjectOf(tab)].length,
        );
        const shown = `${tabs} ${state.now.tab}`;
        if (byId("tabs").dataset.shown === shown) return;
        byId("tabs").dataset.shown = shown;
        byId("tabs").replaceChildren(
            ...tabs.map(([tab, title]) =>
                element(
                    "button",
                    {
                        role: "tab",
                        ariaSelected: String(tab === state.now.tab),
                        onclick: () => state.set({ tab, sort: "" }),
                    },
                    title,
                ),
            ),
        );
    }

    async #renderInspector() {
        const stats = this.#figures?.stats;
        const [subject, key] = /** @type {[Subject, string]} */ (this.state.now.figure.split("/"));
        const rows = Array.isArray(stats?.[subject]) ? stats[subject] : [];
        const row = rows.find((row) => key in row && this.isChosen({ subject, row, key }));
        byId("inspector").hidden = !row;
        if (!this.#figures || !row) return;
        await this.loadCauses(row);
        byId("inspector").replaceChildren(
            ...explain(this.trace, this.#figures, { subject, row, key }, () =>
                this.state.set({ figure: "", involved: [] }),
            ),
        );
    }

    render = serially(async () => {
        this.#renderTabs();
        await this.#renderInspector();
        const { tab, follows } = this.state.now;
        const content = byId("content");
        if (tab === "events") {
            content.replaceChildren(...(await this.events.render()));
            content.scrollTop = follows ? content.scrollHeight : 0;
        } else if (this.#figures) {
            content.replaceChildren(
                ...(tab === "worst"
                    ? await renderFindings(this, this.#figures)
                    : this.#renderTable(subjectOf(tab), this.#figures)),
            );
        }
    });
}
