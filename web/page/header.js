// What the reader must know before trusting the page.

import { byId } from "contrail/dom.js";
import { countOf, formatDuration } from "contrail/format.js";

/** @import { State } from "contrail/state.js" */
/** @import { Trace } from "contrail/trace.js" */

const FAILURES_SHOWN = 2;

/** It is hidden if it has nothing to say. @param {string} id @param {string} text */
export function showText(id, text) {
    Object.assign(byId(id), { textContent: text, hidden: text === "" });
}

/** @param {Trace} trace @param {State} state */
export function renderHeader({ outline, date }, state) {
    const { title, recordings, failures, percent_read: percent } = outline;
    document.title = `${title} – Contrail`;
    byId("title").textContent = title;
    const facts = [
        formatDuration(outline.end),
        outline.runs ? countOf(outline.runs, "run") : countOf(outline.events, "event"),
        recordings.length > 1 && countOf(recordings.length, "recording"),
        date && `from ${date.toISOString().replace("T", " ").replace("Z", " UTC")}`,
        percent !== undefined && `reading, at ${percent}%`,
        outline.was_live && !outline.is_live && "the input has ended",
    ];
    byId("summary").textContent = facts.filter(Boolean).join(" · ");
    showText("cautions", [...outline.cautions, ...failures.slice(-FAILURES_SHOWN)].join(" · "));
    Object.assign(byId("live"), {
        hidden: !outline.is_live,
        ariaPressed: String(state.now.follows),
        textContent: state.now.follows ? "Pause" : "Follow",
    });
}

/** For a report that does not hold everything. @param {Coverage} coverage @param {State} state */
export function addNotice({ windows }, state) {
    const render = () => {
        const { begin, end } = state.now;
        const isWhole = windows.some(([first, last]) => first <= begin && last >= end);
        showText(
            "notice",
            "This trace is large, so the report holds an overview and full " +
                "detail around the worst cases, marked under the overview. " +
                (isWhole ? "This view is in full detail." : "For the rest, use 'contrail view'."),
        );
    };
    state.on(["begin", "end"], render);
    render();
}
