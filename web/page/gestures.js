// The mouse and the keyboard on the timeline.

import { wakerOf } from "contrail/arrows.js";
import { byId, drag } from "contrail/dom.js";
import { contextOf, rowKeyOf } from "contrail/trace.js";

/** @import { Timeline } from "contrail/timeline.js" */

const SNAP_PIXELS = 6;
const KEY_ZOOM = 1.5;
const KEY_PAN = 0.15;
const KEY_SCROLL = 48;

/** The time under the pointer, or an edge close by. @param {Timeline} timeline @param {MouseEvent} event */
function snap(timeline, event) {
    const { scene, state } = timeline;
    const box = byId("timeline").getBoundingClientRect();
    const [x, y] = [event.clientX - box.left, event.clientY - box.top];
    const distance = (/** @type {number} */ time) => Math.abs(scene.x(time) - x);
    const [edge] = [-SNAP_PIXELS / 2, 0, SNAP_PIXELS / 2]
        .flatMap((offset) =>
            y < 0 ? timeline.hitsBelow(x + offset) : timeline.pointAt(x + offset, y).hits,
        )
        .flatMap(({ item }) => [item.begin, item.end])
        .filter((time) => distance(time) <= SNAP_PIXELS)
        .sort((a, b) => distance(a) - distance(b));
    return edge ?? Math.min(Math.max(Math.round(scene.time(x)), 0), state.extent);
}

/** @param {Timeline} timeline @param {PointerEvent} press */
function measure(timeline, press) {
    const first = snap(timeline, press);
    drag(
        press,
        (event) => {
            const second = snap(timeline, event);
            timeline.state.set({
                from: Math.min(first, second),
                to: Math.max(first, second),
                event: -1,
            });
        },
        () => timeline.state.set({ from: first, to: first, event: -1 }),
    );
}

/** @param {Timeline} timeline @param {MouseEvent} event */
function select(timeline, { offsetX, offsetY }) {
    const { row, hits } = timeline.pointAt(offsetX, offsetY);
    const hit =
        hits.find(({ lane, item }) => lane.kind === "wakeups" && item.count === 1) ?? hits.at(0);
    const time = Math.round(timeline.scene.time(offsetX));
    const context = hit?.lane.kind === "cpu" ? contextOf(hit.item.value) : undefined;
    const waker = hit?.lane.kind === "wakeups" ? wakerOf(hit.item.value) : "";
    if (waker) timeline.state.leave();
    timeline.state.set({
        from: hit?.item.begin ?? time,
        to: hit?.item.end ?? time,
        row: context && !context.isInterrupt ? rowKeyOf(context) : (row?.key ?? ""),
        event: -1,
    });
    if (waker) timeline.reveal(waker);
}

/** @param {Timeline} timeline @param {PointerEvent} press */
function pan(timeline, press) {
    const { state, scene, labels } = timeline;
    let lastY = press.clientY;
    drag(
        press,
        (event) => {
            const shift = (press.clientX - event.clientX) * scene.pixel;
            state.show(scene.view.begin + shift, scene.view.end + shift);
            labels.scrollBy(lastY - event.clientY);
            lastY = event.clientY;
        },
        () => select(timeline, press),
    );
}

/** @param {Timeline} timeline @param {WheelEvent} event */
function turnWheel({ state, scene }, event) {
    event.preventDefault();
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [dx, dy] = [event.deltaX * scale, event.deltaY * scale];
    const pixel = state.width / scene.width;
    if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
        state.pan((dx || dy) * pixel);
        return;
    }
    // A pinch comes as small turns with the control key.
    const turn = Math.max(Math.min(dy * (event.ctrlKey ? 4 : 1), 240), -240);
    state.zoom(2 ** (turn / 200), state.now.begin + event.offsetX * pixel);
}

/** Drags the view if the press is in it, and else chooses a new one. @param {Timeline} timeline @param {PointerEvent} press */
function pressOverview({ state, scene }, press) {
    const { begin, end } = state.now;
    const pixel = Math.max(state.extent, end) / scene.width;
    const first = press.offsetX * pixel;
    const isInside =
        first > begin - 4 * pixel && first < end + 4 * pixel && state.width < state.extent;
    drag(
        press,
        (event) => {
            const shift = (event.clientX - press.clientX) * pixel;
            if (isInside) state.show(begin + shift, end + shift);
            else if (shift !== 0)
                state.show(first + Math.min(shift, 0), first + Math.max(shift, 0));
        },
        () => state.centre(first),
    );
}

/** Selects the elements that have their own use for a key. @param {string} key */
function ownersOf(key) {
    if (key === " ") return "input, select, button";
    return ["ArrowUp", "ArrowDown"].includes(key) ? "input, select, #panel *" : "input, select";
}

/** @param {Timeline} timeline @param {Record<string, () => void>} moreKeys */
export function addGestures(timeline, moreKeys) {
    const { state, labels } = timeline;
    const [canvas, axis] = [byId("timeline"), byId("axis")];
    let pointer = 0.5;
    const frameSelection = () => {
        if (state.now.from < 0) return;
        state.leave();
        state.frame(state.now.from, state.now.to);
    };
    for (const target of [canvas, axis])
        target.addEventListener("wheel", (event) => turnWheel(timeline, event), { passive: false });
    canvas.onpointerdown = (press) =>
        press.button === 0 && (press.shiftKey ? measure : pan)(timeline, press);
    canvas.ondblclick = frameSelection;
    canvas.onpointermove = ({ offsetX }) => {
        pointer = offsetX / timeline.scene.width;
    };
    canvas.onpointerleave = () => {
        pointer = 0.5;
    };
    axis.onpointerdown = (press) => measure(timeline, press);
    byId("overview").onpointerdown = (press) => pressOverview(timeline, press);

    const zoom = (/** @type {number} */ factor) => () =>
        state.zoom(factor, state.now.begin + pointer * state.width);
    const shift = (/** @type {number} */ share) => () => state.pan(share * state.width);
    /** @type {Record<string, () => void>} */
    const keys = {
        w: zoom(1 / KEY_ZOOM),
        "+": zoom(1 / KEY_ZOOM),
        "=": zoom(1 / KEY_ZOOM),
        s: zoom(KEY_ZOOM),
        "-": zoom(KEY_ZOOM),
        a: shift(-KEY_PAN),
        arrowleft: shift(-KEY_PAN),
        d: shift(KEY_PAN),
        arrowright: shift(KEY_PAN),
        arrowup: () => labels.scrollBy(-KEY_SCROLL),
        arrowdown: () => labels.scrollBy(KEY_SCROLL),
        0: () => state.show(0, 0),
        f: frameSelection,
        r: () => timeline.reveal(state.now.row),
        j: () => timeline.reveal(labels.neighbour(state.now.row, 1)),
        k: () => timeline.reveal(labels.neighbour(state.now.row, -1)),
        m: () => state.set({ mark: state.now.mark < 0 ? state.now.from : -1 }),
        escape: () => state.clearSelection(),
        ...moreKeys,
    };
    addEventListener("keydown", (event) => {
        const target = /** @type {HTMLElement} */ (event.target);
        const isOwn = target.matches(ownersOf(event.key));
        if (isOwn && event.key === "Escape") target.blur();
        const action = keys[event.key.toLowerCase()];
        if (!action || isOwn || event.ctrlKey || event.metaKey || event.altKey) return;
        if (event.key !== "Escape") event.preventDefault();
        action();
    });
}
