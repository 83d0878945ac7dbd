// Stacks the lanes of the outline into rows.

/** @import { Trace } from "contrail/trace.js" */
/** @import { Choices } from "contrail/state.js" */

const LINE = 24;
const HEADING = 20;
const CALL = 15;
const MARKS = 13;
const LOAD = 22;
const PLOT = 46;
const MAX_UNFOLDED_CPUS = 4;
/** More CPUs or interrupts than this would push every thread out of sight. */
const MAX_UNFOLDED_GROUP = 16;

/** The lanes of each owner, by kind. */
class LaneIndex {
    /** @type {Map<LaneKind, Map<number, number[]>>} */
    #kinds = new Map();

    /** @param {Lane[]} lanes */
    constructor(lanes) {
        lanes.forEach(({ kind, owner }, lane) => {
            const owners = this.#kinds.get(kind) ?? new Map();
            this.#kinds.set(kind, owners.set(owner, [...(owners.get(owner) ?? []), lane]));
        });
    }

    /** @param {LaneKind} kind @param {number} owner */
    of(kind, owner) {
        return this.#kinds.get(kind)?.get(owner) ?? [];
    }

    /** @param {LaneKind} kind */
    all(kind) {
        return [...(this.#kinds.get(kind)?.values() ?? [])].flat();
    }

    /** @param {...LaneKind} kinds */
    owners(...kinds) {
        return [...new Set(kinds.flatMap((kind) => [...(this.#kinds.get(kind)?.keys() ?? [])]))];
    }
}

/**
 * @param {Row} row
 * @param {[StripKind, number[]][]} layers They share the row's first line.
 */
function addFirstLine(row, layers) {
    for (const [kind, lanes] of layers) {
        if (lanes.length > 0) row.strips.push({ kind, lanes, top: 3, height: LINE - 7 });
    }
    return row;
}

/** @param {Row} row @param {StripKind} kind @param {number[]} lanes @param {number} height */
function addLine(row, kind, lanes, height) {
    if (lanes.length === 0) return;
    const isFirst = row.strips.length === 0;
    row.strips.push({ kind, lanes, top: isFirst ? 4 : row.height - 3, height: height - 1 });
    row.height = isFirst ? Math.max(height + 7, LINE) : row.height + height;
}

/** @param {string} key @param {string} label @returns {Row} */
const emptyRow = (key, label, note = "") => ({ key, label, note, height: LINE, strips: [] });

/** @param {string} key @param {Named} named */
const namedRow = (key, { name, identity }) => emptyRow(key, name, identity ?? "");

/** @param {Trace} trace @param {LaneIndex} index @param {number} cpu @param {Set<string>} folded */
function cpuRow(trace, index, cpu, folded) {
    const row = { ...namedRow(`c${cpu}`, trace.outline.cpus[cpu]), cpu };
    addFirstLine(row, [
        ["cpu", index.of("cpu", cpu)],
        ["unknown", index.of("unknown", cpu)],
    ]);
    row.canFold = true;
    row.isFolded =
        folded.has(row.key) !==
        (trace.outline.cpus.length > MAX_UNFOLDED_CPUS && row.strips.length > 0);
    if (!row.isFolded) {
        addLine(row, "events", index.of("cpu_events", cpu), MARKS);
        addLine(row, "load", index.of("cpu", cpu), LOAD);
    }
    return row;
}

/** @param {Trace} trace @param {LaneIndex} index @param {number} owner @param {Set<string>} folded */
function threadRow(trace, index, owner, folded) {
    const { lanes, threads } = trace.outline;
    const { name, identity, priority } = threads[owner];
    const notes = [identity, priority !== undefined && `prio ${priority}`];
    const row = emptyRow(`t${owner}`, name, notes.filter(Boolean).join(" · "));
    row.context = { isInterrupt: false, index: owner };
    /** @type {StripKind[]} */
    const kinds = ["states", "inversions", "wakeups", "misses"];
    addFirstLine(
        row,
        kinds.map((kind) => [kind, index.of(/** @type {LaneKind} */ (kind), owner)]),
    );
    const events = index.of("events", owner);
    const calls = index.of("calls", owner).toSorted((a, b) => lanes[a].part - lanes[b].part);
    row.canFold = events.length + calls.length > 0;
    row.isFolded = folded.has(row.key);
    if (!row.isFolded) {
        addLine(row, "events", events, MARKS);
        for (const lane of calls) addLine(row, "calls", [lane], CALL);
    }
    return row;
}

/** @param {Trace} trace @param {LaneIndex} index @param {number} owner */
function interruptRow(trace, index, owner) {
    const row = namedRow(`i${owner}`, trace.outline.interrupts[owner]);
    row.context = { isInterrupt: true, index: owner };
    return addFirstLine(row, [["handler", index.of("handler", owner)]]);
}

/** @param {Trace} trace @param {LaneIndex} index @param {number} owner */
function counterRow(trace, index, owner) {
    const row = emptyRow(`n${owner}`, trace.className(owner));
    addLine(row, "counter", index.of("counter", owner), PLOT);
    return row;
}

/**
 * The rows that modules draw for their tables, under the tables' titles.
 * @param {Trace} trace @param {LaneIndex} index
 */
function tableGroups({ outline }, index) {
    /** @type {Record<string, Row[]>} */
    const groups = {};
    outline.table_rows.forEach((named, owner) => {
        const row = addFirstLine(namedRow(`r${owner}`, named), [
            ["holds", index.of("holds", owner)],
        ]);
        addLine(row, "level", index.of("level", owner), PLOT);
        (groups[named.group] ??= []).push(row);
    });
    return groups;
}

/**
 * Adds the lanes of the gaps in which something may be missing from the row.
 * @param {Trace} trace @param {number[]} gapLanes @param {Row} row
 */
function addGaps({ outline }, gapLanes, row) {
    const lanes = gapLanes.filter((lane) => {
        const { cpu, name, hides } = outline.gaps[outline.lanes[lane].owner];
        if (name !== null) return name === row.label;
        if (row.cpu !== undefined) return [-1, row.cpu].includes(cpu) && hides.length > 0;
        return row.strips.some(({ kind }) => hides.includes(kind));
    });
    if (lanes.length > 0) row.strips.push({ kind: "gaps", lanes, top: 0, height: row.height - 1 });
}

/**
 * @param {Trace} trace @param {string} order @param {Map<number, number>} running
 * @returns {(a: number, b: number) => number}
 */
function threadOrder(trace, order, running) {
    const { threads } = trace.outline;
    const place = (/** @type {number} */ index) => running.get(index) ?? running.size;
    const rank = (/** @type {number} */ index) => threads[index].rank ?? 2 ** 32;
    const collator = new Intl.Collator("en", { numeric: true });
    switch (order) {
        case "first":
            return (a, b) => a - b;
        case "view":
            return (a, b) => place(a) - place(b) || threads[b].weight - threads[a].weight || a - b;
        case "priority":
            return (a, b) => rank(a) - rank(b) || a - b;
        case "name":
            return (a, b) => collator.compare(trace.threadName(a), trace.threadName(b)) || a - b;
        default:
            return (a, b) => threads[b].weight - threads[a].weight || a - b;
    }
}

/** @param {Row[]} rows @param {string[]} keys */
const pick = (rows, keys) => keys.flatMap((key) => rows.find((row) => row.key === key) ?? []);

/** Any of several words, set apart by commas, may match. @param {string} filter */
function rowFilter(filter) {
    const words = filter
        .toLowerCase()
        .split(",")
        .map((word) => word.trim())
        .filter(Boolean);
    return (/** @type {Row} */ row) =>
        words.length === 0 ||
        words.some((word) => `${row.label} ${row.note}`.toLowerCase().includes(word));
}

/**
 * @param {Trace} trace
 * @param {Choices} choices
 * @param {Map<number, number>} running The place of each thread that runs in the view.
 * @returns {{alerts: Row, pinned: Row[], scrolled: Row[], foldedIn: Map<string, string>}}
 *     The last has the heading of each row that is folded away.
 */
export function buildRows(trace, choices, running) {
    const { lanes, cpus, interrupts } = trace.outline;
    const index = new LaneIndex(lanes);
    const folded = new Set(choices.folded);
    const irqNumber = (/** @type {number} */ i) =>
        interrupts[i].number + (interrupts[i].is_soft ? 2 ** 32 : 0);
    const threads = index
        .owners("states", "calls", "events", "misses")
        .sort(threadOrder(trace, choices.order, running))
        .map((owner) => threadRow(trace, index, owner, folded));
    const groups = {
        CPUs: index
            .owners("cpu", "cpu_events")
            .sort((a, b) => cpus[a].machine - cpus[b].machine || cpus[a].id - cpus[b].id)
            .map((cpu) => cpuRow(trace, index, cpu, folded)),
        Interrupts: index
            .owners("handler")
            .sort((a, b) => irqNumber(a) - irqNumber(b))
            .map((owner) => interruptRow(trace, index, owner)),
        "In this worst case": pick(threads, choices.involved),
        Counters: index.owners("counter").map((owner) => counterRow(trace, index, owner)),
        Threads: threads.filter(({ key }) => !choices.involved.includes(key)),
        ...tableGroups(trace, index),
    };
    const gapLanes = index.all("gaps");
    for (const row of Object.values(groups).flat()) addGaps(trace, gapLanes, row);
    const alerts = addFirstLine(emptyRow("alerts", "Alerts", "misses, triggers, gaps"), [
        ["gaps", gapLanes],
        ["misses", index.all("misses")],
        ["alerts", index.all("alerts")],
    ]);
    const pinned = pick(Object.values(groups).flat(), choices.pinned);
    const matches = rowFilter(choices.filter);
    const foldedIn = new Map();
    const scrolled = Object.entries(groups).flatMap(([name, rows]) => {
        const shown = rows.filter((row) => matches(row) && !pinned.includes(row));
        const note =
            shown.length < rows.length ? `${shown.length} of ${rows.length}` : `${rows.length}`;
        const isCrowded = ["CPUs", "Interrupts"].includes(name) && rows.length > MAX_UNFOLDED_GROUP;
        const heading = {
            ...emptyRow(name, name, note),
            height: HEADING,
            isHeading: true,
            isFolded: choices.filter === "" && folded.has(name) !== isCrowded,
            canFold: true,
        };
        for (const { key } of heading.isFolded ? rows : []) foldedIn.set(key, name);
        return rows.length === 0 ? [] : heading.isFolded ? [heading] : [heading, ...shown];
    });
    return {
        alerts,
        pinned: alerts.strips.length > 0 ? [alerts, ...pinned] : pinned,
        scrolled,
        foldedIn,
    };
}
