// tests/cli/test_page.py runs this. It needs no browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Pieces } from "../page/pieces.js";

test("where coarse and exact pieces meet, no time counts twice", () => {
    const coarse = {
        begin: 0,
        end: 1000,
        cell: 1024,
        spans: [],
        groups: [0, 1000, 0, 50, 500, 0, 10],
    };
    const exact = [
        { begin: 100, end: 200, spans: [50, 75, 0] },
        { begin: 400, end: 500, spans: [450, 100, 0] },
        { begin: 500, end: 600, spans: [450, 100, 0] },
    ].map((piece) => ({ ...piece, cell: 0, groups: [] }));
    const pieces = new Pieces({ held: [coarse, ...exact].map((piece) => ({ ...piece, lane: 0 })) });
    let busy = 0;
    pieces.visit(0, { begin: 0, end: 1000 }, 1, (item) => {
        busy += item.count === 1 ? item.end - item.begin : item.busy;
    });
    assert.ok(Math.abs(busy - 500) < 5, `${busy}`);
});
