// Keeps the page up with a live trace, and says when that stalls or ends.

import { byId } from "contrail/dom.js";

/** @import { Panel } from "contrail/panel.js" */
/** @import { Timeline } from "contrail/timeline.js" */

const POLL_MS = 100;
const FIGURES_POLL_MS = 1500;
const STALL_MS = 3000;
/** The input waits while the server answers, so large answers are asked for less often. */
const REST_PER_WORK = 4;

/** @param {Outline} outline @param {number} quietMs */
function renderStatus({ is_live: isLive, events, messages }, quietMs) {
    const stall = `No ${events > 0 ? "new " : ""}events for ${Math.floor(quietMs / 1000)} s`;
    byId("stall").textContent = isLive && quietMs >= STALL_MS ? stall : "";
    if (isLive) return;
    byId("notice").hidden = false;
    byId("notice").textContent = ["The input has ended", ...messages.slice(-3)].join(" · ");
}

/** @param {Timeline} timeline @param {Outline} outline */
function advance(timeline, outline) {
    const { trace, state } = timeline;
    trace.outline = outline;
    state.extent = outline.end;
    if (state.now.follows) state.show(state.now.begin, state.now.end, true);
    if (state.now.follows && !outline.is_live) state.show(state.now.begin, state.now.end);
    timeline.refresh();
}

/**
 * Returns once the input has ended.
 * @param {Source} source @param {Timeline} timeline @param {Panel} panel
 * @param {() => void} onGrowth
 */
export async function followLive(source, timeline, panel, onGrowth) {
    const { trace, state } = timeline;
    let [restMs, grownAt, figuresDue] = [POLL_MS, performance.now(), 0];
    let figuresEvents = trace.outline.events;
    while (trace.outline.is_live) {
        await new Promise((resolve) => setTimeout(resolve, restMs));
        const askedAt = performance.now();
        const outline = await source.outline();
        if (outline.events !== trace.outline.events || !outline.is_live) {
            grownAt = askedAt;
            advance(timeline, outline);
            onGrowth();
            if (state.now.follows && state.now.tab === "events") panel.render();
        }
        renderStatus(outline, askedAt - grownAt);
        const drawnAt = performance.now();
        restMs = Math.max(drawnAt - askedAt, POLL_MS);
        if (!outline.is_live || (outline.events !== figuresEvents && drawnAt > figuresDue)) {
            panel.setFigures(await source.figures());
            const workMs = performance.now() - drawnAt;
            figuresDue = drawnAt + Math.max(REST_PER_WORK * workMs, FIGURES_POLL_MS);
            figuresEvents = outline.events;
        }
    }
}
