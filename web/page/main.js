// Puts the page together.

import { byId, drag, element, inputById } from "contrail/dom.js";
import { Events } from "contrail/events.js";
import { countOf, formatCount, formatDuration } from "contrail/format.js";
import { addGestures } from "contrail/gestures.js";
import { followLive } from "contrail/live.js";
import { applyTheme } from "contrail/palette.js";
import { Panel } from "contrail/panel.js";
import { openSource } from "contrail/source.js";
import { State } from "contrail/state.js";
import { Timeline } from "contrail/timeline.js";
import { addTooltip } from "contrail/tooltip.js";
import { Trace } from "contrail/trace.js";

const LIVE_VIEW_NS = 2e9;

const LEGEND = [
    ["running", "Running"],
    ["ready", "Ready"],
    ["blocked", "Blocked"],
    ["lock", "On a lock"],
    ["interrupt", "Interrupt"],
    ["plot", "Load"],
    ["alert", "Miss or loss"],
];

/** @param {unknown} error */
function showFailure(error) {
    byId("failure").hidden = false;
    byId("failure").textContent = error instanceof Error ? error.message : String(error);
}

/** @param {Trace} trace @param {State} state */
function renderHeader({ outline, date }, state) {
    document.title = `${outline.title} – Contrail`;
    byId("title").textContent = outline.title;
    const facts = [
        formatDuration(outline.end),
        countOf(outline.events, "event"),
        outline.recordings.length > 1 && countOf(outline.recordings.length, "recording"),
        date && `from ${date.toISOString().replace("T", " ").replace("Z", " UTC")}`,
    ];
    byId("summary").replaceChildren(
        facts.filter(Boolean).join(" · "),
        outline.lost > 0
            ? element("span", { className: "bad" }, ` · ${formatCount(outline.lost)} lost`)
            : "",
    );
    Object.assign(byId("live"), {
        hidden: !outline.is_live,
        ariaPressed: String(state.now.follows),
        textContent: state.now.follows ? "Pause" : "Follow",
    });
}

/** @param {Coverage} coverage @param {State} state */
function addNotice({ windows }, state) {
    const render = () => {
        const { begin, end } = state.now;
        const isWhole = windows.some(([first, last]) => first <= begin && last >= end);
        byId("notice").textContent =
            "This trace is large, so the report holds an overview and full " +
            "detail around the worst cases, marked under the overview. " +
            (isWhole ? "This view is in full detail." : "For the rest, use 'contrail view'.");
    };
    byId("notice").hidden = false;
    state.on(["begin", "end"], render);
    render();
}

/** @param {State} state @param {"filter" | "order" | "search"} key */
function bindInput(state, key) {
    const input = inputById(key);
    input.value = state.now[key];
    input.oninput = () => state.set({ [key]: input.value });
    state.on([key], () => {
        input.value = state.now[key];
    });
}

/** @param {Timeline} timeline @param {Events} events */
function addControls(timeline, events) {
    const { state, trace } = timeline;
    const toggleFollowing = () =>
        trace.outline.is_live && state.show(state.now.begin, state.now.end, !state.now.follows);
    for (const key of /** @type {const} */ (["filter", "order", "search"])) bindInput(state, key);
    state.on(["search"], () => events.cancelSearch());
    state.on(["follows"], () => renderHeader(trace, state));
    byId("search").onkeydown = ({ key, shiftKey }) => {
        if (key === "Enter") events.search(shiftKey ? -1 : 1);
    };
    byId("next").onclick = () => events.search(1);
    byId("previous").onclick = () => events.search(-1);
    byId("fit").onclick = () => state.show(0, 0);
    byId("live").onclick = toggleFollowing;
    byId("theme").onclick = () => {
        applyTheme(document.documentElement.dataset.theme !== "dark");
        timeline.redraw();
    };
    byId("splitter").onpointerdown = (press) =>
        drag(press, ({ clientY }) => {
            byId("panel").style.height = `${innerHeight - clientY}px`;
        });
    byId("legend").append(
        ...LEGEND.map(([colour, name]) =>
            element("span", {}, element("i", { style: { background: `var(--${colour})` } }), name),
        ),
    );
    addGestures(timeline, {
        "/": () => inputById("search").select(),
        n: () => events.search(1),
        p: () => events.search(-1),
        " ": toggleFollowing,
        "?": () => byId("help").togglePopover(),
    });
}

async function start() {
    applyTheme(matchMedia("(prefers-color-scheme: dark)").matches);
    const source = await openSource(byId("answers").textContent ?? "");
    const trace = new Trace(await source.outline());
    const { is_live: isLive, end: extent } = trace.outline;
    const state = new State();
    const { begin, end, follows, order } = state.now;
    state.extent = extent;
    if (isLive && !order) state.set({ order: "first" }); // Or the rows would keep moving.
    if (isLive && end === 0) state.show(0, LIVE_VIEW_NS, true);
    else state.show(begin, end, isLive && follows);

    renderHeader(trace, state);
    if (source.coverage?.is_complete === false) addNotice(source.coverage, state);
    const timeline = new Timeline(trace, source, state);
    const events = new Events(timeline, source);
    const panel = new Panel(timeline, events, source);
    addControls(timeline, events);
    addTooltip(timeline, events);
    await panel.render();
    panel.setFigures(await source.figures());
    if (isLive) await followLive(source, timeline, panel, () => renderHeader(trace, state));
}

addEventListener("error", ({ error, message }) => showFailure(error ?? message));
addEventListener("unhandledrejection", ({ reason }) => showFailure(reason));
await start();
