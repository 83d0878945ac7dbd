// The tabs under the timeline, and the way from a finding or a figure to its instance.

import { byId, element, link, replaceKeepingFocus, serially } from "contrail/dom.js";
import {
    addressOf,
    cellOf,
    figureAddressOf,
    findFigure,
    findingAddressOf,
    momentOf,
    witnessOf,
} from "contrail/figures.js";
import { findingsSheet, renderFindings } from "contrail/findings.js";
import { countOf } from "contrail/format.js";
import { explain } from "contrail/inspector.js";
import { renderTable, tableNotes, tableSheet } from "contrail/tables.js";

/** @import { Events } from "contrail/events.js" */
/** @import { Figure } from "contrail/figures.js" */
/** @import { Timeline } from "contrail/timeline.js" */

const ROWS_AT_A_TIME = 100;
const MAX_INVOLVED = 8;
const MOMENT_VIEW_NS = 4e6;

/** @param {Cause[]} causes @returns {number[]} */
const threadsIn = (causes = []) =>
    causes.flatMap(([, , , thread, meanwhile]) => [thread, ...threadsIn(meanwhile)]);

/** The keys of the threads' rows that had a part. @param {Instance[]} instances */
function involvedIn(instances) {
    const own = instances.map(({ thread }) => thread ?? -1);
    const threads = new Set([...own, ...instances.flatMap(({ causes }) => threadsIn(causes))]);
    threads.delete(-1);
    return threads.size > 1 ? [...threads].slice(0, MAX_INVOLVED).map((index) => `t${index}`) : [];
}

/** @param {Figure} [figure] */
const hopsOf = (figure) =>
    (figure && cellOf(figure)?.[2]?.portions?.filter(({ instance }) => instance)) ?? [];

export class Panel {
    /** @type {Figures | null} */
    figures = null;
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
        state.on(["tab", "sort", "figure", "finding"], () => this.render());
        state.on(
            ["begin", "end", "from", "event", "follows"],
            () => state.now.tab === "events" && this.render(),
        );
    }

    /** @param {Figures} figures */
    setFigures(figures) {
        this.figures = figures;
        this.render();
    }

    get #table() {
        return this.figures?.tables.find(({ name }) => name === this.state.now.tab);
    }

    /** The table in the chosen tab. */
    sheet() {
        if (this.#table) return tableSheet(this.trace, this.#table, this.state.now.sort);
        if (this.state.now.tab === "events") return this.events.sheet();
        return findingsSheet(this.figures?.findings ?? []);
    }

    /** With its details. @param {string} address */
    async #loadFigure(address) {
        const figure = this.figures ? findFigure(this.figures, address) : undefined;
        if (figure && !figure.row.hasDetails) {
            const cells = await this.source.cells(figure.table.name, figure.row.number);
            Object.assign(figure.row, cells, { hasDetails: true });
        }
        return figure;
    }

    /** @param {Figure} figure */
    async showFigure(figure) {
        await this.#loadFigure(addressOf(figure));
        this.state.set({ figure: addressOf(figure), finding: "", event: -1 });
        this.#jump(figure, { instance: witnessOf(figure).instance, moment: momentOf(figure) });
    }

    /** @param {Finding} finding */
    async showFinding(finding) {
        const { event = -1 } = finding;
        const figure = await this.#loadFigure(figureAddressOf(finding));
        this.state.set({
            figure: figureAddressOf(finding),
            finding: findingAddressOf(finding),
            event,
        });
        this.#jump(figure, finding);
        if (event >= 0) this.state.set({ tab: "events" });
    }

    /** As showFigure(), and the browser's Back returns. @param {Figure} figure */
    chooseFigure(figure) {
        this.state.leave();
        return this.showFigure(figure);
    }

    /** @param {Finding} finding */
    chooseFinding(finding) {
        this.state.leave();
        return this.showFinding(finding);
    }

    /**
     * @param {Figure | undefined} figure
     * @param {Pick<Finding, "instance" | "moment" | "place">} target
     */
    #jump(figure, { instance, moment, place }) {
        const { state, timeline } = this;
        const hops = hopsOf(figure).flatMap((hop) => hop.instance ?? []);
        state.set({ involved: involvedIn(instance ? [...hops, instance] : hops) });
        const time = instance?.begin ?? moment;
        if (instance && instance.end > instance.begin) {
            state.frame(instance.begin, instance.end);
        } else if (time !== undefined) {
            state.set({ from: time, to: time });
            state.centre(time, MOMENT_VIEW_NS);
        }
        for (const other of state.now.involved.toReversed()) timeline.reveal(other);
        const key =
            instance?.thread === undefined ? (place ?? figure?.row.place) : `t${instance.thread}`;
        if (key) timeline.reveal(key);
        else state.set({ row: "" });
    }

    /** Goes to another instance of the figure in hand. @param {Stretch & {thread?: number}} instance */
    visit({ begin, end, thread = -1 }) {
        this.state.leave();
        this.state.set({ event: -1 });
        this.state.frame(begin, end);
        if (thread >= 0) this.timeline.reveal(`t${thread}`);
    }

    #renderTabs() {
        const { state } = this;
        const tables = this.figures?.tables.filter(({ rows }) => rows.length > 0) ?? [];
        const tabs = [
            { name: "worst", title: "Findings" },
            ...(this.trace.outline.runs ? [] : [{ name: "events", title: "Event list" }]),
            ...tables,
        ];
        const shown = `${tabs.map(({ name }) => name)} ${state.now.tab}`;
        if (byId("tabs").dataset.shown === shown) return;
        byId("tabs").dataset.shown = shown;
        const buttons = tabs.map(({ name, title }) =>
            element(
                "button",
                {
                    role: "tab",
                    ariaSelected: String(name === state.now.tab),
                    onclick: () => state.set({ tab: name, sort: "" }),
                },
                title,
            ),
        );
        replaceKeepingFocus(byId("tabs"), buttons);
    }

    async #renderInspector() {
        const figure = await this.#loadFigure(this.state.now.figure);
        const finding = this.figures?.findings.find(
            (each) => findingAddressOf(each) === this.state.now.finding,
        );
        byId("inspector").hidden = !figure && !finding;
        this.timeline.showHops(hopsOf(figure));
        if (this.figures && (figure || finding))
            replaceKeepingFocus(byId("inspector"), explain(this, this.figures, figure, finding));
    }

    /** @param {Table} table */
    #renderTable(table) {
        const more = link(`Show more of ${countOf(table.rows.length, "row")}`, () => {
            this.#rowLimit *= 3;
            this.render();
        });
        return [
            renderTable(this, table, this.#rowLimit),
            ...(table.rows.length > this.#rowLimit ? [element("p", {}, more)] : []),
            ...tableNotes(table),
        ];
    }

    #renderFigures() {
        if (!this.figures)
            return [
                element("p", { className: "faint" }, "The figures come when all has been read."),
            ];
        return this.#table ? this.#renderTable(this.#table) : renderFindings(this, this.figures);
    }

    render = serially(async () => {
        this.#renderTabs();
        await this.#renderInspector();
        if (this.state.now.tab === "events") await this.events.render(byId("content"));
        else replaceKeepingFocus(byId("content"), this.#renderFigures());
    });
}
