// Keeps the page up with a trace that is live or still being read, and says when it stalls.

import { countOf } from "contrail/format.js";
import { renderHeader, showText } from "contrail/header.js";

/** @import { Panel } from "contrail/panel.js" */
/** @import { Timeline } from "contrail/timeline.js" */

const POLL_MS = 100;
const LOADING_POLL_MS = 400;
const FIGURES_POLL_MS = 1500;
const STALL_MS = 3000;
/** The input waits while the server answers, so large answers are asked for less often. */
const REST_PER_WORK = 4;

/** @param {Outline} outline */
export const isGrowing = (outline) => outline.is_live || outline.percent_read !== undefined;

/** @param {Outline} outline */
function renderStall({ events, quiet_ms: quietMs = 0, held_records: held = 0 }) {
    const quiet = `No ${events > 0 ? "new " : ""}events for ${Math.floor(quietMs / 1000)} s`;
    const waiting =
        held > 0
            ? ` · at least ${countOf(held, "record")} held back until the target sends more`
            : events > 0
              ? " · the latest may be held back until the target sends more"
              : "";
    showText("stall", quietMs >= STALL_MS ? quiet + waiting : "");
}

/** @param {Timeline} timeline @param {Outline} outline */
function advance(timeline, outline) {
    const { trace, state } = timeline;
    const { begin, end, follows } = state.now;
    const showsAll = !outline.was_live && begin === 0 && end >= state.extent;
    trace.outline = outline;
    state.extent = outline.end;
    if (showsAll) state.show(0, 0);
    if (follows) state.show(begin, end, true);
    if (follows && !outline.is_live) state.show(state.now.begin, state.now.end);
    timeline.refresh();
}

/** Returns once the input has ended. @param {Source} source @param {Panel} panel */
export async function followGrowth(source, panel) {
    const { timeline, trace, state } = panel;
    const leastRestMs = trace.outline.is_live ? POLL_MS : LOADING_POLL_MS;
    let [restMs, figuresDue] = [leastRestMs, 0];
    let figuresEvents = trace.outline.events;
    while (isGrowing(trace.outline)) {
        await new Promise((resolve) => setTimeout(resolve, restMs));
        const askedAt = performance.now();
        const outline = await source.outline();
        if (outline.events !== trace.outline.events || !isGrowing(outline)) {
            advance(timeline, outline);
            if (state.now.follows && state.now.tab === "events") panel.render();
        }
        Object.assign(trace.outline, { cautions: outline.cautions, failures: outline.failures });
        renderHeader(trace, state);
        renderStall(outline);
        const drawnAt = performance.now();
        restMs = Math.max(drawnAt - askedAt, leastRestMs);
        const areStale =
            outline.is_live && outline.events !== figuresEvents && drawnAt > figuresDue;
        if (!isGrowing(outline) || areStale) {
            panel.setFigures(await source.figures());
            const workMs = performance.now() - drawnAt;
            figuresDue = drawnAt + Math.max(REST_PER_WORK * workMs, FIGURES_POLL_MS);
            figuresEvents = outline.events;
        }
    }
}
