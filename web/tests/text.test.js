// The parts of the page that only work on text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { sheetText } from "../page/csv.js";

test("a sheet keeps text as text, and numbers as numbers", () => {
    const line = ["=1+1", " @x", "007", "1e5", "3-4", 'a,"b"', "3 timer", -1.5, null];
    assert.equal(
        sheetText([line], ","),
        `"'=1+1","' @x","'007","'1e5","'3-4","a,""b""","3 timer",-1.5,\r\n`,
    );
});
