// Names and times, by the outline.

import { formatSeconds } from "contrail/format.js";

/** Clocks past this are dates, which a number cannot hold to the nanosecond. */
const LONGEST_UPTIME_NS = 2 ** 52;

export const RUNNING = 2;
export const READY = 3;
export const BLOCKED = 4;

/** @param {number} value Of a span of states. */
export const activityOf = (value) => value % 8;
/** @param {number} value */
export const detailOf = (value) => Math.floor(value / 8);

/** What a CPU executes. @param {number} value Of a lane. @returns {Context} */
export const contextOf = (value) => ({
    isInterrupt: value % 2 === 1,
    index: Math.floor(value / 2),
});

/** @param {Context} context */
export const rowKeyOf = ({ isInterrupt, index }) => `${isInterrupt ? "i" : "t"}${index}`;

/** With what tells it from a namesake, if it has one. @param {Named | null | undefined} named */
export const fullName = (named) =>
    named?.has_namesake && named.identity
        ? `${named.name} (${named.identity})`
        : (named?.name ?? "");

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

    /** As the axis has it. @param {number} time */
    shownTime(time) {
        const { recordings } = this.outline;
        const recording = recordings.findLast(({ at }) => at <= time) ?? recordings[0];
        return recording ? time + this.shiftOf(recording) : time;
    }

    /** @param {number} time */
    formatTime(time) {
        const origin = this.outline.recordings.findLast(({ at }) => at <= time)?.name;
        return formatSeconds(this.shownTime(time)) + (origin ? ` of ${origin}` : "");
    }

    /** @param {number} index */
    threadName(index) {
        return fullName(this.outline.threads[index]);
    }

    /** @param {number} index */
    cpuName(index) {
        return fullName(this.outline.cpus[index]);
    }

    /** @param {Context} context */
    contextName({ isInterrupt, index }) {
        return fullName(this.outline[isInterrupt ? "interrupts" : "threads"][index]);
    }

    /** @param {number} index */
    functionName(index) {
        return fullName(this.outline.functions[index]);
    }

    /** @param {number} index */
    className(index) {
        return this.outline.classes[index] ?? "";
    }

    /** Undefined unless it is blocked. @param {number} value Of a span of states. */
    waitOf(value) {
        return activityOf(value) === BLOCKED ? this.outline.waits[detailOf(value)] : undefined;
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
