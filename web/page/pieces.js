// The pieces of lanes that the page has. Until finer ones arrive, coarser ones stand in.

const STRIDE = 7;
const PIECES_PER_LANE = 3;
const MAX_LANES = 1500;
const LANES_PER_REQUEST = 500;
const MARGIN = 0.15;

/** @typedef {RawPiece & {items?: Float64Array, edition: number}} Piece */

/** Spans and groups become one list in order of time. @param {RawPiece} piece */
function unpack({ spans, groups }) {
    const items = new Float64Array((spans.length / 3) * STRIDE + groups.length);
    let [span, group, spanEnd, groupEnd] = [0, 0, 0, 0];
    for (let at = 0; at < items.length; at += STRIDE) {
        if (group === groups.length || spanEnd + spans[span] < groupEnd + groups[group]) {
            items[at] = spanEnd + spans[span];
            items[at + 1] = spanEnd = items[at] + spans[span + 1];
            items[at + 2] = spans[span + 2];
            items[at + 3] = 1;
            span += 3;
        } else {
            items[at] = groupEnd + groups[group];
            items[at + 1] = groupEnd = items[at] + groups[group + 1];
            for (let i = 2; i < STRIDE; i++) items[at + i] = groups[group + i];
            group += STRIDE;
        }
    }
    return items;
}

/** @param {Piece} piece */
const itemsOf = (piece) => (piece.items ??= unpack(piece));

/** Its first and last items may stick out. @param {Piece} piece @returns {Stretch} */
function reachOf(piece) {
    const items = itemsOf(piece);
    return {
        begin: Math.min(piece.begin, items[0] ?? Infinity),
        end: Math.max(piece.end, items.at(1 - STRIDE) ?? 0),
    };
}

/**
 * @param {Piece} piece
 * @param {Stretch} stretch
 * @param {boolean} wantsEarlier Also the last item before the stretch.
 * @param {(item: Item) => void} visit The item is borrowed.
 */
function visitPiece(piece, { begin, end }, wantsEarlier, visit) {
    const items = itemsOf(piece);
    let low = 0;
    for (let high = items.length / STRIDE; low < high;) {
        const middle = (low + high) >>> 1;
        if (items[middle * STRIDE + 1] < begin) low = middle + 1;
        else high = middle;
    }
    const item = { begin: 0, end: 0, value: 0, count: 0, busy: 0, ready: 0, longest: 0 };
    const first = wantsEarlier ? Math.max(low - 1, 0) : low;
    for (let at = first * STRIDE; at < items.length && items[at] <= end; at += STRIDE) {
        item.begin = items[at];
        item.end = items[at + 1];
        item.value = items[at + 2];
        item.count = items[at + 3];
        item.busy = items[at + 4];
        item.ready = items[at + 5];
        item.longest = items[at + 6];
        visit(item);
    }
}

/** Keeps the part of a group that lies within the bounds. @param {Item} group @param {Stretch} bounds */
function clip(group, bounds) {
    const [begin, end] = [Math.max(group.begin, bounds.begin), Math.min(group.end, bounds.end)];
    if (end - begin === group.end - group.begin) return;
    const share = (end - begin) / (group.end - group.begin);
    const count = Math.max(Math.round(group.count * share), 2);
    Object.assign(group, {
        begin,
        end,
        count,
        busy: group.busy * share,
        ready: group.ready * share,
    });
}

/** A cell may be half as wide again as a pixel. @param {number} pixel Its nanoseconds. */
const cellFor = (pixel) => 2 ** Math.max(Math.floor(Math.log2(1.5 * pixel)), 0);

export class Pieces {
    /** @type {Map<number, Piece[]>} The newest first. */
    #lanes = new Map();
    #edition = 0;

    /** @param {Source} source */
    constructor(source) {
        this.source = source;
        for (const piece of source.held) this.#add(piece, Infinity, 0);
    }

    /** @param {RawPiece} raw @param {number} limit @param {number} edition */
    #add(raw, limit, edition) {
        const others = this.#lanes.get(raw.lane) ?? [];
        this.#lanes.delete(raw.lane);
        this.#lanes.set(raw.lane, [{ ...raw, edition }, ...others].slice(0, limit));
    }

    /** A live trace has grown, so all must be asked for again. */
    expire() {
        this.#edition++;
    }

    /**
     * @param {number[]} lanes
     * @param {Stretch} stretch
     * @param {number} pixel
     * @returns {number[]} Those that the server has more to say about.
     */
    lacking(lanes, { begin, end }, pixel) {
        if (this.source.coverage) return [];
        const cell = cellFor(pixel);
        return lanes.filter(
            (lane) =>
                !this.#lanes
                    .get(lane)
                    ?.some(
                        (piece) =>
                            piece.edition === this.#edition &&
                            piece.cell <= cell &&
                            piece.begin <= Math.max(begin, 0) &&
                            piece.end >= end,
                    ),
        );
    }

    /** @param {number[]} lanes @param {Stretch} stretch @param {number} pixel */
    async load(lanes, { begin, end }, pixel) {
        const margin = (end - begin) * MARGIN;
        const wider = {
            begin: Math.max(Math.floor(begin - margin), 0),
            end: Math.ceil(end + margin),
        };
        const edition = this.#edition;
        for (let at = 0; at < lanes.length; at += LANES_PER_REQUEST) {
            const some = lanes.slice(at, at + LANES_PER_REQUEST);
            for (const piece of await this.source.pieces(some, wider, cellFor(pixel)))
                this.#add(piece, PIECES_PER_LANE, edition);
        }
        for (const lane of this.#lanes.keys()) {
            if (this.#lanes.size > MAX_LANES + 2 * lanes.length) this.#lanes.delete(lane);
        }
    }

    /**
     * Visits what touches the stretch in order of time, each part of it from the best piece.
     * @param {number} lane
     * @param {Stretch} stretch
     * @param {number} pixel
     * @param {(item: Item) => void} visit
     * @param {boolean} [areSamples] Then also the last one before the stretch.
     */
    visit(lane, stretch, pixel, visit, areSamples = false) {
        const cell = cellFor(pixel);
        const misfit = (/** @type {Piece} */ piece) =>
            piece.cell <= cell ? -piece.cell : piece.cell;
        const pieces = (this.#lanes.get(lane) ?? [])
            .filter(({ begin, end }) => end >= stretch.begin && begin <= stretch.end)
            .sort((a, b) => b.edition - a.edition || misfit(a) - misfit(b));
        /** @param {number} begin @param {number} end @param {number} first */
        const cover = (begin, end, first) => {
            const index = pieces.findIndex(
                (piece, i) => i >= first && piece.end >= begin && piece.begin <= end,
            );
            if (index < 0) return;
            const piece = pieces[index];
            const reach = reachOf(piece);
            if (begin < reach.begin && reach.begin > 0) cover(begin, reach.begin - 1, index + 1);
            // A group that lies across the edge of a better piece must not count twice.
            const bounds = {
                begin: begin > stretch.begin ? begin : -Infinity,
                end: end < stretch.end ? end : Infinity,
            };
            visitPiece(piece, { begin, end }, areSamples, (item) => {
                if (item.count > 1 && !areSamples) clip(item, bounds);
                visit(item);
            });
            if (end > reach.end) cover(reach.end + 1, end, index + 1);
        };
        cover(stretch.begin, stretch.end, 0);
    }
}
