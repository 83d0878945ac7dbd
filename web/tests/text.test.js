// The parts of the page that only work on text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { sheetText } from "../page/csv.js";
import { compileSearch } from "../page/matching.js";

test("a sheet keeps text as text, and numbers as numbers", () => {
    const line = ["=1+1", " @x", "007", "1e5", "3-4", 'a,"b"', "3 timer", -1.5, null];
    assert.equal(
        sheetText([line], ","),
        `"'=1+1","' @x","'007","'1e5","'3-4","a,""b""","3 timer",-1.5,\r\n`,
    );
});

test("a report's search compares whole values", () => {
    const fields = 'comm = "tid = 7", tid = 776, at = 0xFF, state = ( "READY" : container = 2 )';
    const finds = (text) => compileSearch(text).test({ name: "ping", cpu: 1, fields });
    for (const text of [
        "tid == 776",
        "tid=0x308",
        "tid > 7",
        "255",
        "state = 'READY'",
        "state == 2",
        "cpu == 1",
        "PIN",
    ])
        assert.ok(finds(text), text);
    for (const text of ["tid = 7", "tid != 776", "77", "at < 255", "cpu = 0"])
        assert.ok(!finds(text), text);
    assert.match(compileSearch("tid == 1 || tid == 2").remark, /contrail view/);
});
