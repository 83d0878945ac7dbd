// Draws the rows in sight, and asks for what it lacks to draw them better.

import { byId, serially } from "contrail/dom.js";
import { formatExactly } from "contrail/format.js";
import { Labels } from "contrail/labels.js";
import { labelMisses, painters, paintGaps } from "contrail/painters.js";
import { colours } from "contrail/palette.js";
import { Pieces } from "contrail/pieces.js";
import { findHits } from "contrail/pointing.js";
import { buildRows } from "contrail/rows.js";
import {
    findTicks,
    OVERVIEW_COLUMN,
    overviewLanes,
    paintAxis,
    paintOverview,
    paintViewport,
} from "contrail/rulers.js";
import { Scene } from "contrail/scene.js";

/** @import { Placed } from "contrail/labels.js" */
/** @import { State } from "contrail/state.js" */
/** @import { Trace } from "contrail/trace.js" */

/** With less room for each, arrows would hide the states. Then only the chosen row has them. */
const PIXELS_PER_ARROW = 20;

/** @param {Row[]} rows */
const lanesOf = (rows) => [
    ...new Set(rows.flatMap((row) => row.strips.flatMap((strip) => strip.lanes))),
];

export class Timeline {
    #canvas = byId("timeline");
    #frame = 0;
    /** @type {Placed[]} */
    #placed = [];
    /** @type {Map<string, string>} */
    #foldedIn = new Map();
    /** For the order that puts them first. @type {Map<number, number>} */
    #running = new Map();

    /** @param {Trace} trace @param {Source} source @param {State} state */
    constructor(trace, source, state) {
        this.trace = trace;
        this.state = state;
        this.pieces = new Pieces(source);
        this.overviewPieces = source.coverage ? this.pieces : new Pieces(source);
        this.labels = new Labels(state);
        this.scene = new Scene(this.#canvas, state.now, trace, this.pieces);
        this.alerts = this.#arrange();
        this.overviewLanes = overviewLanes(trace.outline.lanes);
        state.on(["filter", "order", "pinned", "folded", "involved"], () => this.#arrange());
        state.on(["begin", "end", "scroll", "from", "to", "row"], () => this.redraw());
        new ResizeObserver(() => this.redraw()).observe(this.#canvas);
    }

    #arrange() {
        const { alerts, pinned, scrolled, foldedIn } = buildRows(
            this.trace,
            this.state.now,
            this.#running,
        );
        this.#foldedIn = foldedIn;
        this.labels.setRows(pinned, scrolled);
        this.redraw();
        return alerts;
    }

    /** After the outline has changed. */
    refresh() {
        this.pieces.expire();
        this.overviewPieces.expire();
        this.overviewLanes = overviewLanes(this.trace.outline.lanes);
        this.alerts = this.#arrange();
    }

    /** Brings a row into sight and marks it. @param {string} key */
    reveal(key) {
        if (!this.labels.scrollTo(key)) {
            this.state.set({ filter: "" });
            const heading = this.#foldedIn.get(key);
            if (heading) this.state.toggle("folded", heading);
            this.labels.scrollTo(key);
        }
        this.state.set({ row: key });
    }

    /** @param {number} x @param {number} y */
    pointAt(x, y) {
        const placed = this.#placed.findLast(({ row, top }) => y >= top && y < top + row.height);
        const within = y - (placed?.top ?? 0);
        const strips = placed?.row.strips.filter(
            ({ kind, top, height }) =>
                kind !== "load" && within >= top - 1 && within <= top + height,
        );
        return { row: placed?.row, hits: findHits(this.scene, strips ?? [], x) };
    }

    redraw() {
        this.#canvas.ariaBusy = "true";
        this.#frame ||= requestAnimationFrame(() => {
            this.#frame = 0;
            this.#paint();
            this.#paintRulers();
            this.#load();
        });
    }

    #load = serially(async () => {
        const whole = { begin: 0, end: this.state.extent };
        const wants = /** @type {const} */ ([
            [
                this.pieces,
                [
                    ...new Set([
                        ...lanesOf(this.#placed.map(({ row }) => row)),
                        ...this.#orderingLanes,
                    ]),
                ],
                this.scene.view,
                this.scene.pixel,
            ],
            [
                this.overviewPieces,
                [...this.overviewLanes, ...lanesOf([this.alerts])],
                whole,
                (OVERVIEW_COLUMN * whole.end) / this.scene.width,
            ],
        ]);
        let hasAll = true;
        for (const [pieces, lanes, stretch, pixel] of this.scene.width > 0 ? wants : []) {
            const lacking = pieces.lacking([...lanes], stretch, pixel);
            if (lacking.length === 0) continue;
            hasAll = false;
            await pieces.load(lacking, stretch, pixel);
            this.redraw();
        }
        if (hasAll && !this.#frame) this.#reorder();
        if (hasAll && !this.#frame) this.#canvas.ariaBusy = "false";
    });

    get #orderingLanes() {
        const { lanes } = this.trace.outline;
        return this.state.now.order === "view"
            ? this.overviewLanes.filter((lane) => lanes[lane].kind === "cpu")
            : [];
    }

    /** By what the CPUs' rows show, the longest first. */
    #reorder() {
        /** @type {Map<number, number>} */
        const times = new Map();
        const { view } = this.scene;
        this.scene.visit(this.#orderingLanes, ({ begin, end, value }) => {
            const ns = Math.min(end, view.end) - Math.max(begin, view.begin);
            if (value % 2 === 0) times.set(value / 2, (times.get(value / 2) ?? 0) + ns);
        });
        const threads = [...times].sort((a, b) => b[1] - a[1]).map(([thread]) => thread);
        if (String(threads) === String([...this.#running.keys()])) return;
        this.#running = new Map(threads.map((thread, place) => [thread, place]));
        this.#arrange();
    }

    #paintRulers() {
        const { trace, state } = this;
        paintAxis(new Scene(byId("axis"), state.now, trace, this.pieces), findTicks(this.scene));
        const whole = { begin: 0, end: Math.max(state.extent, state.now.end) };
        const overview = new Scene(byId("overview"), whole, trace, this.overviewPieces);
        paintOverview(overview, this.overviewLanes, this.alerts);
        paintViewport(overview, state.now);

        const { from, to } = state.now;
        const measure = byId("measure");
        measure.hidden = from < 0 || to < state.now.begin || from > state.now.end;
        measure.textContent = to > from ? formatExactly(to - from) : trace.formatTime(from);
        const [left, width] = this.scene.extent({ begin: from, end: to });
        measure.style.left = `clamp(60px, ${left + width / 2}px, 100% - 60px)`;
    }

    #paint() {
        this.#placed = this.labels.update();
        const scene = (this.scene = new Scene(
            this.#canvas,
            this.state.now,
            this.trace,
            this.pieces,
        ));
        const { row, involved } = this.state.now;
        scene.pickedThreads = new Set(
            [row, ...involved].filter((key) => /^t\d/.test(key)).map((key) => Number(key.slice(1))),
        );
        const ticks = findTicks(scene);
        for (const placed of this.#placed)
            this.#paintRow(
                placed,
                ticks.map(({ x }) => x),
            );
        if (this.labels.pinnedHeight > 0)
            scene.bar(scene.view, { top: this.labels.pinnedHeight - 1, height: 1 }, colours.line);
        this.#paintArrows();
        for (const { at, number } of this.trace.outline.recordings.slice(1)) {
            scene.bar({ begin: at, end: at }, { top: 0, height: scene.height }, colours.ink);
            scene.text(`Recording ${number}`, scene.x(at) + 5, 10, Infinity, colours.ink);
        }
        this.#paintSelection();
    }

    /** @param {Placed} placed @param {number[]} gridlines */
    #paintRow({ row, top }, gridlines) {
        const { scene } = this;
        const whole = { top, height: row.height };
        scene.bar(scene.view, whole, row.isHeading ? colours.bar : colours.paper);
        if (row.key === this.state.now.row) scene.bar(scene.view, whole, colours.wash);
        scene.bar(scene.view, { top: top + row.height - 1, height: 1 }, colours.grid);
        for (const x of gridlines) scene.context.fillRect(x, top, 1, row.height);
        if (row.key.startsWith("t")) {
            scene.context.globalAlpha = 0.3;
            paintGaps(
                scene,
                this.alerts.strips.find(({ kind }) => kind === "gaps")?.lanes ?? [],
                whole,
                false,
            );
            scene.context.globalAlpha = 1;
        }
        for (const { kind, lanes, top: within, height } of row.strips) {
            const band = { top: top + within, height };
            painters[kind]?.(scene, lanes, band);
            if (kind === "misses" && row.key === "alerts") labelMisses(scene, lanes, band);
        }
    }

    #findWakeups() {
        const room = this.scene.width / PIXELS_PER_ARROW;
        let total = 0;
        const all = this.#placed.flatMap(({ row, top }) => {
            /** @type {{x: number, waker: number, top: number, row: Row}[]} */
            const wakeups = [];
            let count = 0;
            this.scene.visit(
                row.strips.find(({ kind }) => kind === "wakeups")?.lanes ?? [],
                (item) => {
                    count += item.count;
                    if (item.count === 1)
                        wakeups.push({
                            x: Math.round(this.scene.x(item.begin)) + 0.5,
                            waker: item.value - 1,
                            top,
                            row,
                        });
                },
            );
            const isHidden =
                top < this.labels.pinnedHeight && !this.state.now.pinned.includes(row.key);
            total += count;
            return isHidden || count > room ? [] : wakeups;
        });
        return total <= room ? all : all.filter(({ row }) => row.key === this.state.now.row);
    }

    #paintArrows() {
        const { scene } = this;
        const wakeups = this.#findWakeups();
        if (wakeups.length === 0) return;
        const tops = this.labels.topsByDoer();
        scene.context.globalAlpha = 0.75;
        for (const { x, waker, top, row } of wakeups) {
            // An arrow from out of sight is only a stub, or it would cross every row for nothing.
            const source = tops.get(waker) ?? top - 14;
            const isFar =
                row.key !== this.state.now.row &&
                !this.#placed.some((each) => each.row.doer === waker);
            const from = Math.max(
                (isFar ? top + 17 * Math.sign(source - top) : source) + 12,
                Math.min(top, this.labels.pinnedHeight),
            );
            const direction = from <= top + 12 ? 1 : -1;
            const tip = top + 11.5 - 5 * direction;
            scene.polygon(
                colours.ink,
                x - 3.5,
                tip - 6 * direction,
                x + 3.5,
                tip - 6 * direction,
                x,
                tip,
            );
            scene.context.fillRect(x - 0.5, from, 1, tip - from);
            if (tops.has(waker) && !isFar) scene.context.fillRect(x - 1.5, from - 1, 3, 3);
        }
        scene.context.globalAlpha = 1;
    }

    #paintSelection() {
        const { scene } = this;
        const { from, to } = this.state.now;
        if (from < 0 || to < scene.view.begin || from > scene.view.end) return;
        const whole = { top: 0, height: scene.height };
        scene.context.globalAlpha = 0.4;
        scene.bar({ begin: from, end: to }, whole, colours.wash);
        scene.context.globalAlpha = 1;
        for (const time of [from, to]) {
            if (time >= scene.view.begin)
                scene.bar({ begin: time, end: time }, whole, colours.accent);
        }
    }
}
