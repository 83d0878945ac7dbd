// Names and times, by the outline.

import { formatInterrupt, formatSeconds, formatThread, formatWait } from "contrail/format.js";

/** Clocks past this are dates, which a number cannot hold to the nanosecond. */
const LONGEST_UPTIME_NS = 2 ** 52;

export const RUNNING = 2;
export const READY = 3;
export const BLOCKED = 4;

/** @param {number} value Of a span of states. */
export const activityOf = (value) => value % 8;
/** @param {number} value */
export const detailOf = (value) => Math.floor(value / 8);

export class Trace {
    /** @param {Outline} outline */
    constructor(outline) {
        this.outline = outline;
    }

    /** What is added to the timeline's times to show them. @param {Recording} recording */
    shiftOf({ shown, since_start, at }) {
        return (Math.abs(Number(shown)) < LONGEST_UPTIME_NS ? Number(shown) : since_start) - at;
    }

    /** The date at which the first recording's times start, if they do not count from boot. */
    get date() {
        const [first] = this.outline.recordings;
        return first && Number(first.shown) >= LONGEST_UPTIME_NS
            ? new Date((Number(first.shown) - first.since_start) / 1e6)
            : null;
    }

    /** @param {number} time */
    formatTime(time) {
        const { recordings } = this.outline;
        const recording = recordings.findLast(({ at }) => at <= time) ?? recordings[0];
        return formatSeconds(recording ? time + this.shiftOf(recording) : time);
    }

    /** A time of the figures, on the timeline. @param {number} ns @param {number} [number] */
    place(ns, number) {
        const { recordings } = this.outline;
        const recording = recordings.find((each) => each.number === number) ?? recordings[0];
        return ns - recording.since_start + recording.at;
    }

    /** @param {number} index */
    threadName(index) {
        const thread = this.outline.threads[index];
        return thread ? formatThread(thread) : "";
    }

    /** @param {number} index */
    cpuName(index) {
        const id = this.outline.cpus[index]?.id ?? -1;
        return id < 0 ? "CPU" : `CPU ${id}`;
    }

    /** @param {number} doer */
    doerName(doer) {
        const interrupt = doer % 2 === 1 && this.outline.interrupts[doer >> 1];
        return interrupt ? formatInterrupt(interrupt) : doer % 2 ? "" : this.threadName(doer / 2);
    }

    /** @param {number} index */
    functionName(index) {
        const known = this.outline.functions[index];
        return known?.name ?? known?.address ?? "";
    }

    /** @param {number} index */
    className(index) {
        return this.outline.classes[index] ?? "";
    }

    /** @param {number} value Of a span of states. */
    isLockWait(value) {
        return activityOf(value) === BLOCKED && this.outline.waits[detailOf(value)]?.is_for_lock;
    }

    /** @param {number} value Of a span of states that is blocked. */
    waitName(value) {
        const wait = this.outline.waits[detailOf(value)];
        const owner = wait?.owner === undefined ? undefined : this.threadName(wait.owner);
        return wait ? formatWait(wait.reason, wait.object, owner) : "";
    }

    /** @param {RawPage} page @returns {TraceEvent[]} */
    eventsOf({ page, events }) {
        let time = 0;
        return events.map(([step, kind, cpu, thread, fields], i) => ({
            number: page * this.outline.events_per_page + i,
            time: (time += step),
            name: this.className(kind),
            cpu,
            thread,
            fields: fields.replace(/^\{ ([^{}]*) \}/, "$1"),
        }));
    }
}
