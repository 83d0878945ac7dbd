/** @type {[number, string][]} */
const UNITS = [
    [3600e9, "h"],
    [60e9, "min"],
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "µs"],
];

/** @param {number} number */
export const formatCount = (number) => number.toLocaleString("en-US");

/** @param {number} count @param {string} noun */
export const countOf = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** To four digits. @param {number} ns */
export function formatDuration(ns) {
    const [size, unit] = UNITS.find(([size]) => ns >= (size > 1e9 ? 5 * size : size)) ?? [1, "ns"];
    return `${Number((ns / size).toPrecision(4))} ${unit}`;
}

/** To the nanosecond. @param {number} ns */
export function formatExactly(ns) {
    const [size, unit] = UNITS.slice(2).find(([size]) => ns >= size) ?? [1, "ns"];
    return `${Math.round(ns) / size} ${unit}`;
}

/** In groups of three decimals. @param {number} ns @param {number} [decimals] */
export function formatSeconds(ns, decimals = 9) {
    const size = Math.abs(Math.round(ns));
    const fraction = String(size % 1e9)
        .padStart(9, "0")
        .slice(0, decimals);
    const groups = fraction.match(/.{1,3}/g)?.join("\u2009");
    return `${ns < 0 ? "−" : ""}${Math.floor(size / 1e9)}${groups ? "." + groups : ""} s`;
}

/** @param {Interrupt} interrupt */
export function formatInterrupt({ irq, softirq, name }) {
    const number = irq === undefined ? `Softirq ${softirq}` : `IRQ ${irq}`;
    return name && name !== String(irq) ? `${number} ${name}` : number;
}

/** RTEMS ids and addresses read better in hexadecimal. @param {number | string} id */
export function formatId(id) {
    return typeof id === "number" && id >= 1 << 24 ? `0x${id.toString(16)}` : String(id);
}

/** @param {{id: number, name: string | null}} thread */
export const formatThread = ({ id, name }) => name ?? (id < 0 ? "(no thread)" : formatId(id));

/** @param {LockObject} object */
export const formatObject = ({ kind, name, id }) =>
    kind === "system call"
        ? `${name}()`
        : `${kind === "other" ? "object" : kind} ${name ?? formatId(id)}`;

/**
 * @param {string | null | undefined} reason
 * @param {LockObject | undefined} object
 * @param {string | undefined} owner
 */
export function formatWait(reason, object, owner) {
    const what = object ? formatObject(object) : reason?.toLowerCase().replaceAll("_", " ");
    return [what, owner && `held by ${owner}`].filter(Boolean).join(", ");
}
