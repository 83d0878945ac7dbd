// Usage: node search.js REPORT <TEXTS
// Searches a report for each of a JSON list of texts. tests/cli/test_view_search.py runs this.

import { readFileSync } from "node:fs";
import { openSource } from "contrail/source.js";

const [, answers] = /id="answers">([^<]*)</.exec(readFileSync(process.argv[2], "utf8"));
const source = await openSource(answers, -1, () => {});
const results = [];
for (const text of JSON.parse(readFileSync(0, "utf8"))) {
    const { hits } = await source.count(text, 0);
    const { found = null, remark } = await source.match(text, 0, 1);
    results.push([hits, found, remark !== undefined]);
}
console.log(JSON.stringify(results));
