// A canvas with a stretch of time across it, and the shapes that strips are made of.

import { prepareCanvas } from "contrail/dom.js";
import { colours } from "contrail/palette.js";

/** @import { Pieces } from "contrail/pieces.js" */
/** @import { Trace } from "contrail/trace.js" */

/** However little happened in a pixel, its column is this tall. */
const LEAST_COLUMN = 0.4;
const NARROWEST_LABELLED = 22;
const LINE_HEIGHT = 10;
const TAG_MARGIN = 3;

/** @typedef {{top: number, height: number}} Band */

/** What is narrower than a pixel, summed for each column of pixels. */
export class Columns {
    /** @param {Scene} scene */
    constructor(scene, width = 1) {
        this.scene = scene;
        this.width = width;
        const count = Math.ceil(scene.width / width);
        /** The part of each column's time that was covered. */
        this.shares = new Float32Array(count);
        this.values = new Float64Array(count);
        this.weights = new Float32Array(count).fill(-1);
    }

    /** Spreads `ns` over the stretch. @param {Stretch} stretch @param {number} ns */
    add({ begin, end }, ns, value = 0) {
        const [left, right] = [this.scene.x(begin) / this.width, this.scene.x(end) / this.width];
        const last = Math.min(Math.floor(right), this.shares.length - 1);
        const density = ns / (end - begin || 1);
        for (let at = Math.max(Math.floor(left), 0); at <= last; at++) {
            const share = (Math.min(right, at + 1) - Math.max(left, at)) * density;
            this.shares[at] += share;
            if (share <= this.weights[at]) continue;
            this.weights[at] = share;
            this.values[at] = value;
        }
    }

    /** @param {number} at @param {Band} band */
    heightAt(at, { height }) {
        const share = LEAST_COLUMN + (1 - LEAST_COLUMN) * Math.min(this.shares[at], 1);
        return this.weights[at] < 0 ? 0 : Math.round(height * share);
    }

    /**
     * @param {Band} band
     * @param {(value: number) => string} colourOf
     * @param {Columns} [below] To stand on.
     */
    draw(band, colourOf, below) {
        const { context } = this.scene;
        let colour = "";
        for (let at = 0; at < this.shares.length; at++) {
            if (this.weights[at] < 0) continue;
            const own = colourOf(this.values[at]);
            if (own !== colour) context.fillStyle = colour = own;
            const base = below?.heightAt(at, band) ?? 0;
            const height =
                base > 0
                    ? Math.max(Math.round(band.height * this.shares[at]), 1)
                    : this.heightAt(at, band);
            const top = Math.max(band.height - base - height, 0);
            context.fillRect(
                at * this.width,
                band.top + top,
                this.width,
                Math.min(height, band.height),
            );
        }
    }
}

export class Scene {
    /** @type {Map<string, CanvasPattern>} */
    #hatches = new Map();
    /** Where text has been put. @type {{left: number, right: number, y: number}[]} */
    #texts = [];

    /** @param {HTMLElement} canvas @param {Stretch} view @param {Trace} trace @param {Pieces} pieces */
    constructor(canvas, view, trace, pieces) {
        this.context = prepareCanvas(canvas);
        this.width = canvas.clientWidth;
        this.height = canvas.clientHeight;
        this.view = { begin: view.begin, end: view.end };
        /** In nanoseconds. */
        this.pixel = (view.end - view.begin) / Math.max(this.width, 1);
        this.trace = trace;
        this.pieces = pieces;
        /** If there are any, the other threads fade on the CPUs. @type {Set<number>} */
        this.pickedThreads = new Set();
    }

    /** @param {number} time */
    x(time) {
        return (time - this.view.begin) / this.pixel;
    }

    /** @param {number} x */
    time(x) {
        return this.view.begin + x * this.pixel;
    }

    /** @param {number[]} lanes @param {(item: Item, lane: number) => void} visit */
    visit(lanes, visit, areSamples = false) {
        for (const lane of lanes)
            this.pieces.visit(lane, this.view, this.pixel, (item) => visit(item, lane), areSamples);
    }

    /** Whether it gets a bar of its own. @param {Item} item */
    isWide(item) {
        return item.count === 1 && item.end - item.begin >= 1.5 * this.pixel;
    }

    /** The left edge and the width, within the canvas. @param {Stretch} stretch */
    extent({ begin, end }) {
        const left = Math.round(Math.max(this.x(begin), -2));
        return [left, Math.max(Math.round(Math.min(this.x(end), this.width + 2)) - left, 1)];
    }

    /**
     * @param {Stretch} stretch
     * @param {Band} band
     * @param {string | CanvasPattern} fill
     * @param {string} [ink]
     * @param {(width: number) => string} [label] Asked only if there is room.
     */
    bar(stretch, { top, height }, fill, ink = "", label = undefined) {
        const [left, width] = this.extent(stretch);
        this.context.fillStyle = fill;
        this.context.fillRect(left, top, width, height);
        if (label && width >= NARROWEST_LABELLED)
            this.text(
                label(width),
                Math.max(left, 0) + 4,
                top + height / 2,
                width - 7 + Math.min(left, 0),
                ink,
            );
    }

    /** Text may go where the last row had its own. */
    beginRow() {
        this.#texts = [];
    }

    /** Takes a place for text, unless other text is there. @param {number} left @param {number} right @param {number} y */
    claim(left, right, y) {
        const isFree = !this.#texts.some(
            (other) =>
                Math.abs(other.y - y) < LINE_HEIGHT && other.left < right && left < other.right,
        );
        if (isFree) this.#texts.push({ left, right, y });
        return isFree;
    }

    /**
     * Cuts the text to fit, and leaves it out where it would lie over other text.
     * @param {string} text @param {number} x @param {number} y @param {number} room
     * @param {string} ink
     */
    text(text, x, y, room, ink) {
        const width = this.context.measureText(text).width;
        const length = Math.floor((text.length * room) / width) - 2;
        if ((width > room && length < 4) || !this.claim(x, x + Math.min(width, room), y)) return;
        this.context.fillStyle = ink;
        const shown = width > room ? `${text.slice(0, length)}…` : text;
        this.context.fillText(shown, x, y + 0.5, Math.min(room, this.width));
    }

    /** Text on a patch of paper. @param {string} text @param {number} x @param {number} y @param {string} ink */
    tag(text, x, y, ink) {
        const width = this.context.measureText(text).width + 2 * TAG_MARGIN;
        if (!this.claim(x, x + width, y)) return;
        this.context.fillStyle = colours.paper;
        this.context.fillRect(x, y - LINE_HEIGHT / 2 - 1, width, LINE_HEIGHT + 2);
        this.context.fillStyle = ink;
        this.context.fillText(text, x + TAG_MARGIN, y + 0.5);
    }

    /** @param {string} fill @param {...number} corners Each x and y. */
    polygon(fill, ...corners) {
        this.context.beginPath();
        for (let i = 0; i < corners.length; i += 2) this.context.lineTo(corners[i], corners[i + 1]);
        this.context.fillStyle = fill;
        this.context.fill();
    }

    /** @param {string} colour @param {number} slope 1 or -1, the same each time for a colour. */
    hatch(colour, slope) {
        const known = this.#hatches.get(colour);
        if (known) return known;
        const tile = new OffscreenCanvas(6, 6);
        const context = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
        context.fillStyle = colour;
        for (let i = 0; i < 6; i++) context.fillRect(i, slope > 0 ? 5 - i : i, 1, 1);
        const hatch = /** @type {CanvasPattern} */ (this.context.createPattern(tile, "repeat"));
        this.#hatches.set(colour, hatch);
        return hatch;
    }
}
