// Text from a trace enters the page only through these, and so only as text.

export const CANVAS_FONT = "11px Inter, system-ui, sans-serif";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<Omit<HTMLElementTagNameMap[Tag], "style" | "innerHTML" | "outerHTML">>
 *     & {style?: Partial<CSSStyleDeclaration>}} properties
 * @param {...(Node | string)} children
 */
export function element(tag, { style, ...properties }, ...children) {
    const made = document.createElement(tag);
    Object.assign(made, properties);
    Object.assign(made.style, style);
    made.append(...children);
    return made;
}

/** @param {string} text @param {string} [className] */
export const cell = (text, className = "") => element("td", { className }, text);

/** @param {string} text @param {() => void} onclick */
export const link = (text, onclick) => element("button", { className: "link", onclick }, text);

/** @param {string[]} [lines] */
export const preformatted = (lines = []) =>
    lines.length > 0 ? [element("pre", {}, lines.join("\n"))] : [];

/** @param {HTMLElement[]} headings @param {HTMLElement[]} rows */
export function table(headings, rows, className = "") {
    const body = element("tbody", {});
    for (const row of rows) body.append(row); // There may be too many for one call.
    return element(
        "table",
        { className },
        element("thead", {}, element("tr", {}, ...headings)),
        body,
    );
}

/** @param {HTMLElement} button */
const keyOf = (button) =>
    button.dataset.key ?? button.ariaLabel ?? button.title + button.textContent;

/**
 * If a button in the box had the focus, its successor gets it: the nearest with the same key, or
 * else the one in its place.
 * @param {HTMLElement} box @param {Node[]} children
 */
export function replaceKeepingFocus(box, children) {
    const buttons = () => [...box.querySelectorAll("button")];
    const focused = /** @type {HTMLButtonElement} */ (document.activeElement);
    const place = box.contains(focused) ? buttons().indexOf(focused) : -1;
    box.replaceChildren(...children);
    if (place < 0) return;
    const all = buttons();
    const [nearest = Math.min(place, all.length - 1)] = [...all.keys()]
        .filter((i) => keyOf(all[i]) === keyOf(focused))
        .sort((a, b) => Math.abs(a - place) - Math.abs(b - place));
    all[nearest]?.focus({ preventScroll: true });
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * Sizes a canvas to its box and clears it. Drawing is in CSS pixels.
 * @param {HTMLElement} box
 */
export function prepareCanvas(box) {
    const canvas = /** @type {HTMLCanvasElement} */ (box);
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = CANVAS_FONT;
    context.textRendering = "optimizeSpeed"; // No ligatures, such as a times sign in 0x10.
    context.textBaseline = "middle";
    return context;
}

/**
 * Follows the pointer from a press until it is let go.
 * @param {PointerEvent} press
 * @param {(event: PointerEvent) => void} onMove
 * @param {() => void} [onClick] For a pointer that has hardly moved.
 */
export function drag(press, onMove, onClick) {
    const target = /** @type {HTMLElement} */ (press.currentTarget);
    const following = new AbortController();
    let hasMoved = false;
    target.setPointerCapture(press.pointerId);
    target.addEventListener(
        "pointermove",
        (event) => {
            hasMoved ||=
                Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > 3;
            if (hasMoved) onMove(event);
        },
        { signal: following.signal },
    );
    target.addEventListener("pointerup", () => hasMoved || onClick?.(), {
        signal: following.signal,
    });
    target.addEventListener("lostpointercapture", () => following.abort(), { once: true });
}

/**
 * Runs a task one at a time. Calls that come meanwhile become one more run.
 * @param {() => Promise<void>} task
 */
export function serially(task) {
    let isRunning = false;
    let isDue = false;
    return async () => {
        isDue = true;
        if (isRunning) return;
        isRunning = true;
        try {
            while (isDue) {
                isDue = false;
                await task();
            }
        } finally {
            isRunning = false;
        }
    };
}
