// Numbers as text. All other wording about a trace comes from the analysis.

/** @type {[number, string][]} */
const UNITS = [
    [3600e9, "h"],
    [60e9, "min"],
    [1e9, "s"],
    [1e6, "ms"],
    [1e3, "us"],
];

/** @param {number} number */
export const formatCount = (number) => number.toLocaleString("en-US");

/** @param {number} count @param {string} noun */
export const countOf = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** To four digits. @param {number} ns */
export function formatDuration(ns) {
    const fits = (/** @type {[number, string]} */ [size]) =>
        Math.abs(ns) >= (size > 1e9 ? 5 * size : size);
    const [size, unit] = UNITS.find(fits) ?? [1, "ns"];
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

/** For the axis of a plot. @param {number} value @param {Unit} unit */
export function formatAmount(value, unit) {
    if (unit === "ppm") return `${value / 1e4}%`;
    if (unit === "ns") return formatDuration(value);
    return formatCount(value) + (unit === "bytes" ? " B" : "");
}
