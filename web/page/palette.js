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

/** @type {[typeof NAMES[number], string][]} */
export const LEGEND = [
    ["running", "Running"],
    ["ready", "Ready"],
    ["blocked", "Blocked"],
    ["lock", "On a lock"],
    ["interrupt", "Interrupt"],
    ["plot", "Load"],
    ["alert", "Miss or gap"],
];

const THEME_KEY = "contrail-theme";
const YEAR_S = 365 * 24 * 3600;

/** @param {string} theme */
function applyTheme(theme) {
    document.documentElement.dataset.theme = theme;
    const style = getComputedStyle(document.documentElement);
    for (const name of NAMES) colours[name] = style.getPropertyValue(`--${name}`);
}

/** A browser may refuse storage, as in a sandboxed frame. @param {() => string | void} use */
function tryStorage(use) {
    try {
        return use();
    } catch {
        return undefined;
    }
}

/** A file has no cookies, and the server's port, which local storage goes by, is new each time. */
export function restoreTheme() {
    const kept = tryStorage(
        () => document.cookie.match(`${THEME_KEY}=(\\w+)`)?.[1] ?? localStorage[THEME_KEY],
    );
    applyTheme(kept || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light"));
}

export function toggleTheme() {
    const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    applyTheme(theme);
    tryStorage(() => {
        document.cookie = `${THEME_KEY}=${theme}; path=/; max-age=${YEAR_S}; samesite=strict`;
        localStorage[THEME_KEY] = theme;
    });
}

/** Tells neighbours apart. The name, not the colour, says which is which. @param {number} index */
export const identityColour = (index) => IDENTITIES[index % IDENTITIES.length];

/** @param {Context} context */
export const contextColour = ({ isInterrupt, index }) =>
    isInterrupt ? colours.interrupt : identityColour(index);
