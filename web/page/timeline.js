// Draws the rows in sight, and asks for what it lacks to draw them better.

import { paintArrows, paintHops } from "contrail/arrows.js";
import { byId, serially } from "contrail/dom.js";
import { formatExactly } from "contrail/format.js";
import { erase, labelGaps } from "contrail/gaps.js";
import { Labels } from "contrail/labels.js";
import { labelMisses, painters } from "contrail/painters.js";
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
import { contextOf } from "contrail/trace.js";

/** @import { Placed } from "contrail/labels.js" */
/** @import { State } from "contrail/state.js" */
/** @import { Trace } from "contrail/trace.js" */

const PLOTS = ["load", "counter", "level"];
const GAP_OPACITY = 0.45;

/** @param {Row[]} rows */
const lanesOf = (rows) => [
    ...new Set(rows.flatMap((row) => row.strips.flatMap((strip) => strip.lanes))),
];

export class Timeline {
    #canvas = byId("timeline");
    #frame = 0;
    /** @type {Placed[]} */
    placed = [];
    /** @type {Portion[]} */
    #hops = [];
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
        this.labels = new Labels(state, () => this.redraw());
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

    /** @param {Portion[]} hops */
    showHops(hops) {
        if (hops.length + this.#hops.length > 0) this.redraw();
        this.#hops = hops;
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
        const placed = this.placed.find(
            ({ row, top, isPinned = false }) =>
                isPinned === y < this.labels.pinnedHeight && y >= top && y < top + row.height,
        );
        const within = y - (placed?.top ?? 0);
        const strips = placed?.row.strips.filter(
            ({ kind, top, height }) =>
                kind !== "load" && within >= top - 1 && within <= top + height,
        );
        return { row: placed?.row, hits: findHits(this.scene, strips ?? [], x) };
    }

    /** What lies there in any row in sight. @param {number} x */
    hitsBelow(x) {
        const strips = this.placed.flatMap(({ row }) =>
            row.strips.filter(({ kind }) => kind !== "load"),
        );
        return findHits(this.scene, strips, x);
    }

    redraw() {
        this.#canvas.ariaBusy = "true";
        this.#frame ||= requestAnimationFrame(() => {
            this.#frame = 0;
            const isShown = this.#canvas.clientWidth > 0 && this.#canvas.clientHeight > 0;
            this.#canvas.ariaBusy = String(isShown);
            if (!isShown) return;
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
                        ...lanesOf(this.placed.map(({ row }) => row)),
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
            const { isInterrupt, index } = contextOf(value);
            if (!isInterrupt) times.set(index, (times.get(index) ?? 0) + ns);
        });
        const threads = [...times].sort((a, b) => b[1] - a[1]).map(([thread]) => thread);
        if (String(threads) === String([...this.#running.keys()])) return;
        this.#running = new Map(threads.map((thread, place) => [thread, place]));
        this.#arrange();
    }

    #paintRulers() {
        const { trace, state } = this;
        const axis = new Scene(byId("axis"), state.now, trace, this.pieces);
        axis.claim(...this.#placeMeasure(), axis.height / 2);
        paintAxis(axis, findTicks(this.scene));
        const whole = { begin: 0, end: Math.max(state.extent, state.now.end) };
        const overview = new Scene(byId("overview"), whole, trace, this.overviewPieces);
        paintOverview(overview, this.overviewLanes, this.alerts);
        paintViewport(overview, state.now);
    }

    /** @returns {[number, number]} Its left and right edges on the axis. */
    #placeMeasure() {
        const { trace, state } = this;
        const { from, to } = state.now;
        const measure = byId("measure");
        measure.hidden = from < 0 || to < state.now.begin || from > state.now.end;
        measure.textContent = to > from ? formatExactly(to - from) : trace.formatTime(from);
        const [left, width] = this.scene.extent({ begin: from, end: to });
        const half = measure.offsetWidth / 2;
        const middle = Math.max(Math.min(left + width / 2, this.scene.width - half), half);
        measure.style.left = `${middle}px`;
        return measure.hidden ? [0, 0] : [middle - half, middle + half];
    }

    #paint() {
        this.placed = this.labels.update();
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
        const gridlines = findTicks(scene).map(({ x }) => x);
        const { pinnedHeight } = this.labels;
        for (const placed of this.placed) if (!placed.isPinned) this.#paintRow(placed, gridlines);
        scene.context.save();
        scene.context.beginPath();
        scene.context.rect(0, 0, scene.width, pinnedHeight);
        scene.context.clip();
        for (const placed of this.placed) if (placed.isPinned) this.#paintRow(placed, gridlines);
        scene.context.restore();
        if (pinnedHeight > 0)
            scene.bar(scene.view, { top: pinnedHeight - 1, height: 1 }, colours.line);
        paintArrows(this);
        paintHops(this, this.#hops);
        this.#paintRecordings();
        this.#paintSelection();
    }

    /** Their names lie in the first heading, which has nothing else to show. */
    #paintRecordings() {
        const { scene } = this;
        const { recordings } = this.trace.outline;
        const y = (this.placed.find(({ row }) => row.isHeading)?.top ?? -Infinity) + 10;
        scene.beginRow();
        recordings.forEach(({ at, name }, i) => {
            const [x, next] = [
                Math.max(scene.x(at), 0),
                scene.x(recordings[i + 1]?.at ?? Infinity),
            ];
            if (i > 0)
                scene.bar({ begin: at, end: at }, { top: 0, height: scene.height }, colours.ink);
            if (name && y > this.labels.pinnedHeight)
                scene.text(name, x + 5, y, next - x - 10, colours.ink);
        });
    }

    /** @param {Placed} placed @param {number[]} gridlines */
    #paintRow({ row, top }, gridlines) {
        const { scene } = this;
        const whole = { top, height: row.height };
        const isAlerts = row.key === "alerts";
        const uncovered = row.strips.filter(({ kind }) => kind === "gaps" || kind === "unknown");
        scene.beginRow();
        scene.bar(scene.view, whole, row.isHeading ? colours.bar : colours.paper);
        if (row.key === this.state.now.row) scene.bar(scene.view, whole, colours.wash);
        scene.bar(scene.view, { top: top + row.height - 1, height: 1 }, colours.grid);
        for (const x of gridlines) scene.context.fillRect(x, top, 1, row.height);
        for (const { kind, lanes, top: within, height } of row.strips) {
            const band = { top: top + within, height };
            scene.context.globalAlpha = kind === "gaps" && !isAlerts ? GAP_OPACITY : 1;
            painters[kind]?.(scene, lanes, band);
            scene.context.globalAlpha = 1;
            if (PLOTS.includes(kind))
                erase(
                    scene,
                    uncovered.flatMap((strip) => strip.lanes),
                    band,
                );
            if (kind === "gaps" && isAlerts) labelGaps(scene, lanes, band);
            if (kind === "misses" && isAlerts) labelMisses(scene, lanes, band);
        }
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
