// Words beside the pointer for what lies under it.

import { byId, element, serially } from "contrail/dom.js";
import { describe } from "contrail/pointing.js";

/** @import { Events } from "contrail/events.js" */
/** @import { Hit } from "contrail/pointing.js" */
/** @import { Timeline } from "contrail/timeline.js" */

/** @typedef {{pointer: MouseEvent, hits: Hit[]}} Spot */

/** @param {Hit} hit */
const isOneEvent = ({ item, lane }) =>
    item.count === 1 && ["events", "cpu_events", "alerts"].includes(lane.kind);

/** @param {MouseEvent} event @param {string[]} lines */
function show({ clientX, clientY }, lines) {
    const tooltip = byId("tooltip");
    tooltip.hidden = lines.length === 0;
    tooltip.replaceChildren(...lines.map((line) => element("div", {}, line)));
    const fits = clientX + 14 + tooltip.offsetWidth < innerWidth;
    tooltip.style.left = `${fits ? clientX + 14 : clientX - 10 - tooltip.offsetWidth}px`;
    tooltip.style.top = `${Math.min(clientY + 16, innerHeight - tooltip.offsetHeight)}px`;
}

/** @param {Timeline} timeline @param {Events} events */
export function addTooltip(timeline, events) {
    const { trace, state } = timeline;
    const canvas = byId("timeline");
    /** @type {Spot | null} */
    let spot = null;
    const linesOf = (/** @type {Spot} */ { hits }) => hits.flatMap((hit) => describe(trace, hit));
    const hide = () => {
        spot = null;
        byId("tooltip").hidden = true;
    };
    const addFields = serially(async () => {
        const asked = spot;
        const item = asked?.hits.find(isOneEvent)?.item;
        const fields = item && (await events.fieldsAt(item.begin, trace.className(item.value)));
        if (asked && asked === spot && fields) show(asked.pointer, [...linesOf(asked), fields]);
    });
    canvas.addEventListener("pointermove", (pointer) => {
        const hits = pointer.buttons ? [] : timeline.pointAt(pointer.offsetX, pointer.offsetY).hits;
        spot = { pointer, hits };
        show(pointer, linesOf(spot));
        addFields();
    });
    canvas.addEventListener("pointerleave", hide);
    state.on(["begin", "end", "scroll"], hide);
}
