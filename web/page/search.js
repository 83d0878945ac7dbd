// Goes from one matching event to the next, and counts them.

import { byId } from "contrail/dom.js";
import { countOf, formatCount } from "contrail/format.js";

/** @import { Events } from "contrail/events.js" */

/** @param {string} text */
function showStatus(text) {
    Object.assign(byId("search-status"), { textContent: text, title: text });
}

export class Search {
    /** Counts searches, so that a new one ends the one before. */
    #serial = 0;
    /** The last count of hits, for as long as it holds. */
    #counted = { text: "", events: 0, hits: 0 };

    /** @param {Events} events */
    constructor(events) {
        this.events = events;
        this.source = events.source;
        this.state = events.state;
        this.state.on(["search"], () => this.#cancel());
    }

    #cancel() {
        showStatus("");
        const own = ++this.#serial;
        return () => own === this.#serial;
    }

    /** @param {number} first @param {number} step @param {() => boolean} isWanted @returns {Promise<Match>} */
    async #scan(first, step, isWanted) {
        const { events } = this.events.trace.outline;
        for (let from = first; from >= 0 && isWanted();) {
            const match = await this.source.match(this.state.now.search, from, step);
            if (match.resume === undefined) return match;
            from = match.resume;
            if (isWanted()) showStatus(`Searching at ${Math.floor((100 * from) / events)}%`);
        }
        return {};
    }

    /** @param {() => boolean} isWanted */
    async #count(isWanted) {
        const [text, events] = [this.state.now.search, this.events.trace.outline.events];
        if (this.#counted.text === text && this.#counted.events === events)
            return this.#counted.hits;
        let total = 0;
        for (let from = 0; isWanted();) {
            const { hits = 0, resume } = await this.source.count(text, from);
            total += hits;
            if (resume === undefined) break;
            from = resume;
        }
        if (isWanted()) this.#counted = { text, events, hits: total };
        return total;
    }

    /** From the chosen event or the view, and round the end. @param {1 | -1} step */
    async next(step) {
        const isWanted = this.#cancel();
        if (!this.state.now.search) return;
        const first = await this.events.neighbour(step);
        const start = step > 0 ? 0 : this.events.trace.outline.events - 1;
        let match = await this.#scan(first, step, isWanted);
        if (match.found === undefined && first !== start)
            match = await this.#scan(start, step, isWanted);
        if (!isWanted()) return;
        const among =
            this.source.coverage?.is_complete === false ? " in what this report holds" : "";
        if (match.found === undefined) return showStatus(match.remark ?? `No match${among}`);
        this.state.leave();
        await this.events.choose(match.found);
        this.state.set({ tab: "events" });
        const place = `Event ${formatCount(match.found + 1)}`;
        showStatus(`${place} · counting`);
        const hits = await this.#count(isWanted);
        if (isWanted()) showStatus(`${place} · ${countOf(hits, "hit")}${among}`);
    }
}
