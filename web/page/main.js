// Puts the page together.

import { addCampaignControls, followLead } from "contrail/campaign.js";
import { byId, drag, element, inputById } from "contrail/dom.js";
import { Events } from "contrail/events.js";
import { addExports } from "contrail/exports.js";
import { addGestures } from "contrail/gestures.js";
import { addNotice, renderHeader, showText } from "contrail/header.js";
import { followGrowth, isGrowing } from "contrail/live.js";
import { LEGEND, restoreTheme, toggleTheme } from "contrail/palette.js";
import { Panel } from "contrail/panel.js";
import { Search } from "contrail/search.js";
import { openSource } from "contrail/source.js";
import { readAddress, State } from "contrail/state.js";
import { Timeline } from "contrail/timeline.js";
import { addTooltip } from "contrail/tooltip.js";
import { Trace } from "contrail/trace.js";

const LIVE_VIEW_NS = 2e9;
const SPLITTER_STEP = 40;

/** @param {unknown} error */
const showFailure = (error) =>
    showText("failure", error instanceof Error ? error.message : String(error));

/** @param {State} state @param {"filter" | "order" | "search"} key */
function bindInput(state, key) {
    const input = inputById(key);
    input.value = state.now[key];
    input.oninput = () => state.set({ [key]: input.value });
    state.on([key], () => {
        input.value = state.now[key];
    });
}

function addSplitter() {
    const panel = byId("panel");
    const resize = (/** @type {number} */ height) => (panel.style.height = `${height}px`);
    byId("splitter").onpointerdown = (press) =>
        drag(press, ({ clientY }) => resize(innerHeight - clientY));
    byId("splitter").onkeydown = (event) => {
        const step = { ArrowUp: SPLITTER_STEP, ArrowDown: -SPLITTER_STEP }[event.key];
        if (!step) return;
        event.stopPropagation();
        resize(panel.offsetHeight + step);
    };
}

/** @param {Timeline} timeline @param {Events} events */
function addControls(timeline, events) {
    const { state, trace } = timeline;
    const search = new Search(events);
    const toggleFollowing = () => {
        if (state.now.follows) state.set({ follows: false });
        else if (trace.outline.is_live) state.show(state.now.begin, state.now.end, true);
    };
    for (const key of /** @type {const} */ (["filter", "order", "search"])) bindInput(state, key);
    state.on(["follows"], () => renderHeader(trace, state));
    byId("search").onkeydown = ({ key, shiftKey }) => {
        if (key === "Enter") search.next(shiftKey ? -1 : 1);
    };
    byId("next").onclick = () => search.next(1);
    byId("previous").onclick = () => search.next(-1);
    byId("fit").onclick = () => state.show(0, 0);
    byId("live").onclick = toggleFollowing;
    byId("theme").onclick = () => {
        toggleTheme();
        timeline.redraw();
    };
    byId("legend").append(
        ...LEGEND.map(([colour, name]) =>
            element("span", {}, element("i", { style: { background: `var(--${colour})` } }), name),
        ),
    );
    addGestures(timeline, {
        "/": () => inputById("search").select(),
        n: () => search.next(1),
        p: () => search.next(-1),
        ".": async () => events.choose(await events.neighbour(1)),
        ",": async () => events.choose(await events.neighbour(-1)),
        " ": toggleFollowing,
        "?": () => byId("help").togglePopover(),
    });
}

/** @param {Outline} outline */
function createState(outline) {
    const state = new State();
    const { begin, end, follows, order } = state.now;
    const isLive = outline.is_live;
    state.extent = outline.end;
    if (isLive && !order) state.set({ order: "first" }); // Or the rows would keep moving.
    if (isLive && (end === 0 || outline.end === 0)) state.show(0, LIVE_VIEW_NS, true);
    else if (outline.percent_read === undefined || end <= outline.end)
        state.show(begin, end, isLive && follows);
    return state;
}

async function start() {
    restoreTheme();
    const source = await openSource(byId("answers").textContent ?? "", readAddress().run, (text) =>
        showText("silence", text),
    );
    const trace = new Trace(await source.outline());
    const state = createState(trace.outline);
    renderHeader(trace, state);
    if (source.coverage?.is_complete === false) addNotice(source.coverage, state);
    const timeline = new Timeline(trace, source, state);
    const events = new Events(timeline, source);
    const panel = new Panel(timeline, events, source);
    addControls(timeline, events);
    addSplitter();
    addTooltip(timeline, events);
    addExports(panel);
    addCampaignControls(panel);
    await panel.render();
    if (trace.outline.percent_read === undefined) panel.setFigures(await source.figures());
    await followLead(panel);
    if (isGrowing(trace.outline)) await followGrowth(source, panel);
}

addEventListener("error", ({ error, message }) => showFailure(error ?? message));
addEventListener("unhandledrejection", ({ reason }) => showFailure(reason));
await start();
