// The colours of the style sheet, for canvases.

const NAMES = /** @type {const} */ ([
    "paper",
    "bar",
    "line",
    "grid",
    "ink",
    "faint",
    "accent",
    "wash",
    "running",
    "on-running",
    "ready",
    "lock",
    "blocked",
    "interrupt",
    "alert",
    "plot",
    "on-colour",
]);

/** After Paul Tol's light scheme. Each takes dark text, on either ground. */
const IDENTITIES = [
    "#77aadd",
    "#ee8866",
    "#eedd88",
    "#ffaabb",
    "#99ddff",
    "#bbcc33",
    "#b59ee0",
    "#d9b38c",
    "#aaaa00",
    "#8fb8b0",
];

export const colours = /** @type {Record<typeof NAMES[number], string>} */ ({});

/** @param {boolean} isDark */
export function applyTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    const style = getComputedStyle(document.documentElement);
    for (const name of NAMES) colours[name] = style.getPropertyValue(`--${name}`);
}

/** Tells neighbours apart. The name, not the colour, says which is which. @param {number} index */
export const identityColour = (index) => IDENTITIES[index % IDENTITIES.length];

/** @param {number} doer */
export const doerColour = (doer) => (doer % 2 ? colours.interrupt : identityColour(doer / 2));
