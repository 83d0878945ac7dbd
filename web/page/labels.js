// The names beside the timeline. They decide where each row lies. Only those in sight exist.

import { byId, element } from "contrail/dom.js";
import { doerColour } from "contrail/palette.js";

/** @import { State } from "contrail/state.js" */
/** @typedef {{row: Row, top: number}} Placed */

/** @param {Row[]} rows */
function stack(rows) {
    let height = 0;
    const placed = rows.map((row) => ({ row, top: (height += row.height) - row.height }));
    return { placed, height };
}

export class Labels {
    #pinned = stack([]);
    #scrolled = stack([]);
    #scroller = byId("scroller");
    #shown = "";

    /** @param {State} state */
    constructor(state) {
        this.state = state;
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
        return this.#pinned.height;
    }

    /** @param {number} pixels */
    scrollBy(pixels) {
        this.#scroller.scrollTop += pixels;
    }

    /** Returns false if there is no such row. @param {string} key */
    scrollTo(key) {
        const found = this.#scrolled.placed.find(({ row }) => row.key === key);
        const { scrollTop, clientHeight } = this.#scroller;
        if (
            found &&
            (found.top < scrollTop || found.top + found.row.height > scrollTop + clientHeight)
        )
            this.#scroller.scrollTop = found.top - clientHeight / 3;
        return Boolean(found) || this.#pinned.placed.some(({ row }) => row.key === key);
    }

    /** Where a row's first line lies on the canvas, even out of sight. @returns {Map<number, number>} */
    topsByDoer() {
        const shift = this.#pinned.height - Math.round(this.#scroller.scrollTop);
        const tops = new Map();
        for (const { row, top } of this.#scrolled.placed)
            tops.set(row.doer, Math.max(top + shift, this.#pinned.height - row.height));
        for (const { row, top } of this.#pinned.placed) tops.set(row.doer, top);
        return tops;
    }

    /** Returns the rows in sight as they lie on the canvas, with the pinned ones last. */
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
            byId("pinned").replaceChildren(...this.#pinned.placed.map((each) => this.#label(each)));
            byId("scrolled").replaceChildren(...inSight.map((each) => this.#label(each)));
            this.#shown = shown;
        }
        const shift = this.#pinned.height - scroll;
        return [
            ...inSight.map(({ row, top }) => ({ row, top: top + shift })),
            ...this.#pinned.placed,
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
            row.doer === undefined
                ? ""
                : element("span", {
                      className: "chip",
                      style: { background: doerColour(row.doer) },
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
            element("span", { className: "name", onclick: choose }, row.label),
            element("span", { className: "note" }, row.note),
            pin,
        );
    }
}
