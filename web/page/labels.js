// The names beside the timeline. They decide where each row lies. Only those in sight exist.

import { byId, element, replaceKeepingFocus } from "contrail/dom.js";
import { contextColour } from "contrail/palette.js";

/** @import { State } from "contrail/state.js" */
/** @typedef {{row: Row, top: number, isPinned?: boolean}} Placed */

/** @param {Row[]} rows */
function stack(rows) {
    let height = 0;
    const placed = rows.map((row) => ({ row, top: (height += row.height) - row.height }));
    return { placed, height };
}

/** @param {HTMLElement} scroller @param {Placed[]} placed @param {string} key */
function scrollToRow(scroller, placed, key) {
    const found = placed.find(({ row }) => row.key === key);
    const { scrollTop, clientHeight } = scroller;
    if (found && (found.top < scrollTop || found.top + found.row.height > scrollTop + clientHeight))
        scroller.scrollTop = found.top - clientHeight / 3;
    return Boolean(found);
}

export class Labels {
    #pinned = stack([]);
    #scrolled = stack([]);
    #scroller = byId("scroller");
    #pinnedScroller = byId("pinned-scroller");
    #shown = "";

    /** @param {State} state @param {() => void} onMove When the pinned rows scroll. */
    constructor(state, onMove) {
        this.state = state;
        this.#pinnedScroller.onscroll = onMove;
        this.#scroller.onscroll = () => state.set({ scroll: Math.round(this.#scroller.scrollTop) });
        state.on(["scroll"], () => this.#followScroll());
    }

    #followScroll() {
        if (Math.round(this.#scroller.scrollTop) !== this.state.now.scroll)
            this.#scroller.scrollTop = this.state.now.scroll;
    }

    /** @param {Row[]} pinned @param {Row[]} scrolled */
    setRows(pinned, scrolled) {
        this.#pinned = stack(pinned);
        this.#scrolled = stack(scrolled);
        byId("pinned").style.height = `${this.#pinned.height}px`;
        byId("scrolled").style.height = `${this.#scrolled.height}px`;
        this.#followScroll();
    }

    get pinnedHeight() {
        return this.#pinnedScroller.clientHeight;
    }

    /** @param {number} pixels */
    scrollBy(pixels) {
        this.#scroller.scrollTop += pixels;
    }

    /** Returns false if there is no such row. @param {string} key */
    scrollTo(key) {
        return (
            scrollToRow(this.#scroller, this.#scrolled.placed, key) ||
            scrollToRow(this.#pinnedScroller, this.#pinned.placed, key)
        );
    }

    /** The key of the row above or below. @param {string} key @param {1 | -1} step */
    neighbour(key, step) {
        const keys = [...this.#pinned.placed, ...this.#scrolled.placed]
            .filter(({ row }) => !row.isHeading)
            .map(({ row }) => row.key);
        return keys[keys.indexOf(key) + step] ?? key;
    }

    /** @returns {Placed[]} */
    #placePinned() {
        const shift = Math.round(this.#pinnedScroller.scrollTop);
        return this.#pinned.placed.map(({ row, top }) => ({
            row,
            top: top - shift,
            isPinned: true,
        }));
    }

    /** Where each row lies on the canvas, even out of sight. @returns {Map<string, number>} */
    topsByKey() {
        const { pinnedHeight } = this;
        const shift = pinnedHeight - Math.round(this.#scroller.scrollTop);
        const tops = new Map();
        for (const { row, top } of this.#scrolled.placed)
            tops.set(row.key, Math.max(top + shift, pinnedHeight - row.height));
        for (const { row, top } of this.#placePinned())
            tops.set(row.key, Math.min(top, pinnedHeight));
        return tops;
    }

    /** Returns the rows in sight as they lie on the canvas, with the pinned ones last. @returns {Placed[]} */
    update() {
        const scroll = Math.round(this.#scroller.scrollTop);
        const inSight = this.#scrolled.placed.filter(
            ({ row, top }) =>
                top + row.height > scroll && top < scroll + this.#scroller.clientHeight,
        );
        const shown = JSON.stringify([
            this.state.now.row,
            this.state.now.folded,
            document.documentElement.dataset.theme,
            this.#pinned.placed,
            inSight,
        ]);
        if (shown !== this.#shown) {
            const focused =
                byId("labels").contains(document.activeElement) && document.activeElement;
            replaceKeepingFocus(
                byId("pinned"),
                this.#pinned.placed.map((each) => this.#label(each)),
            );
            replaceKeepingFocus(
                byId("scrolled"),
                inSight.map((each) => this.#label(each)),
            );
            // A row that is pinned or let go moves to the other box.
            for (const pin of focused ? byId("labels").querySelectorAll("button") : [])
                if (focused && focused.ariaLabel && pin.ariaLabel === focused.ariaLabel)
                    pin.focus({ preventScroll: true });
            this.#shown = shown;
        }
        const shift = this.pinnedHeight - scroll;
        return [
            ...inSight.map(({ row, top }) => ({ row, top: top + shift })),
            ...this.#placePinned(),
        ];
    }

    /** @param {Placed} placed */
    #label({ row, top }) {
        const { state } = this;
        const { isFolded } = row;
        const fold = !row.canFold
            ? element("span", { className: "fold" })
            : element(
                  "button",
                  {
                      className: "fold",
                      ariaLabel: `Fold ${row.label}`,
                      ariaExpanded: String(!isFolded),
                      onclick: () => state.toggle("folded", row.key),
                  },
                  isFolded ? "▸" : "▾",
              );
        const chip =
            row.context === undefined
                ? ""
                : element("span", {
                      className: "chip",
                      style: { background: contextColour(row.context) },
                  });
        const choose = () =>
            row.isHeading
                ? state.toggle("folded", row.key)
                : state.set({ row: row.key === state.now.row ? "" : row.key });
        const isPinned = state.now.pinned.includes(row.key);
        const pin =
            row.isHeading || row.key === "alerts"
                ? ""
                : element(
                      "button",
                      {
                          className: "pin",
                          title: "Pin to the top",
                          ariaLabel: `Pin ${row.label}`,
                          ariaPressed: String(isPinned),
                          onclick: () => state.toggle("pinned", row.key),
                      },
                      isPinned ? "★" : "☆",
                  );
        return element(
            "div",
            {
                className: `label ${row.isHeading ? "heading" : ""} ${row.key === state.now.row ? "chosen" : ""}`,
                title: `${row.label} ${row.note}`,
                style: { top: `${top}px`, height: `${row.height}px` },
            },
            fold,
            chip,
            element("button", { className: "name", onclick: choose }, row.label),
            element("span", { className: "note" }, row.note),
            pin,
        );
    }
}
