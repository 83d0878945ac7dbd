// tests/cli/test_page.py writes the traces and runs this. tests/cli/view_traces.py describes them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { launch, serve, Viewer } from "./browser.js";

const MS = 1e6;
const HOSTILE = "</script><b>";
const path = (name) => `${process.env.TRACES}/${name}`;

const browser = await launch();
after(() => browser.close());

/** `input` is the arguments of `contrail view`, or the name of a report. */
function pageTest(name, input, body, options = {}) {
    test(name, async (context) => {
        const url = Array.isArray(input)
            ? await serve(context, ...input).url
            : `file://${path(input)}`;
        const viewer = await Viewer.open(browser, url, options);
        await body(viewer, viewer.page);
        await viewer.close();
    });
}

const MISSION = [path("mission"), "--rules", path("rules")];

/** Through the server and from a report, which must look the same. */
function missionTest(name, body, options = {}) {
    pageTest(name, MISSION, body, options);
    pageTest(`${name}, in a report`, "mission.html", body, options);
}

function assertNear(actual, expected, tolerance) {
    assert.ok(Math.abs(actual - expected) <= tolerance, `${actual} is not near ${expected}`);
}

async function assertStates(viewer) {
    assert.deepEqual(await viewer.coloursAt("control", 1.9 * MS), ["blocked"]);
    assert.deepEqual(await viewer.coloursAt("control", 2.7 * MS, 4), ["running"]);
    assert.deepEqual(await viewer.coloursAt("control", 6.5 * MS), ["lock"]);
    assert.deepEqual(await viewer.coloursAt("logger", 6.5 * MS), ["ready"]);
    assert.deepEqual(await viewer.coloursAt("IRQ 3 timer", 2.1 * MS), ["interrupt"]);
}

missionTest("draws states, calls, arrows, misses and gaps", async (viewer) => {
    assert.deepEqual(await viewer.rowNames(), [
        "Alerts",
        "CPU 0",
        "CPU 1",
        "IRQ 3 timer",
        HOSTILE,
        "hog",
        "logger",
        "control",
    ]);
    await assertStates(viewer);
    assert.match(
        await viewer.tooltipAt("control", 6 * MS),
        /blocked: object bus, held by logger\n6 ms from 0.003/,
    );
    assert.match(await viewer.tooltipAt("CPU 0", 6 * MS), /^hog on CPU 0\n5 ms/);
    assert.match(await viewer.tooltipAt("logger", 5 * MS, 28), /^flush\n10.3 ms/);
    assert.match(await viewer.tooltipAt("logger", 0.7 * MS, 43), /^write\n500 µs/);
    assert.match(await viewer.tooltipAt(HOSTILE, 3 * MS, 27), /^ping\nat 0.003/);
    await viewer.page.locator("#tooltip", { hasText: "n = 0" }).waitFor();
    assert.match(await viewer.tooltipAt("control", 2 * MS), /Woken by IRQ 3 timer/);
    const [onArrow, beside] = [
        await viewer.brightnessAt("hog", 2 * MS, 21),
        await viewer.brightnessAt("hog", 2.3 * MS, 21),
    ];
    assert.ok(
        onArrow < 128 && beside > 240,
        "the arrow from the interrupt crosses the rows between",
    );
    assert.deepEqual(await viewer.coloursAt("Alerts", 7 * MS, 11, 1), ["alert"]);
    assert.match(await viewer.tooltipAt("Alerts", 7 * MS), /control missed its deadline by 3 ms/);
    assert.deepEqual(await viewer.coloursAt("Alerts", 15.5 * MS, 4, 4), ["alert"]);
    assert.match(await viewer.tooltipAt("Alerts", 15 * MS), /CPU 1: 1 event lost/);
    assert.match(await viewer.tooltipAt("Alerts", 17.5 * MS), /CPU 0: doubtful time/);
});

pageTest(
    "follows a dark theme",
    MISSION,
    async (viewer, page) => {
        assert.ok((await viewer.brightnessAt("hog", 12.5 * MS, 1)) < 60);
        await assertStates(viewer);
        await page.getByLabel("Light or dark").click();
        assert.ok((await viewer.brightnessAt("hog", 12.5 * MS, 1)) > 240);
    },
    { colorScheme: "dark" },
);

missionTest("keeps a name as text", async (viewer, page) => {
    assert.ok((await viewer.tooltipAt(HOSTILE, 4 * MS)).startsWith(`${HOSTILE} running on CPU 1`));
    for (const tab of ["Events", "Threads"]) {
        await viewer.openTab(tab);
        assert.ok((await viewer.text("#content")).includes(HOSTILE));
        assert.equal(await page.locator("b").count(), 0);
    }
});

pageTest("zooms, pans and measures", MISSION, async (viewer, page) => {
    const spot = await viewer.spot("hog", 5 * MS);
    await page.mouse.move(spot.x, spot.y);
    await page.mouse.wheel(0, -200);
    assertNear((await viewer.view()).width, 10 * MS, 10);
    assertNear((await viewer.spot("hog", 5 * MS)).x, spot.x, 1);

    await page.mouse.down();
    await page.mouse.move(spot.x + 100, spot.y);
    await page.mouse.up();
    assertNear((await viewer.spot("hog", 5 * MS)).x, spot.x + 100, 1);
    await assertStates(viewer);

    const { begin } = await viewer.view();
    await page.keyboard.press("d");
    assertNear((await viewer.view()).begin, begin + 1.5 * MS, 10);
    for (let i = 0; i < 40; i++) await page.keyboard.press("w");
    assertNear((await viewer.view()).width, 10, 0.01);
    await page.keyboard.press("0");
    assert.equal((await viewer.view()).width, 20 * MS);

    const [from, to] = [await viewer.spot("hog", 3 * MS), await viewer.spot("hog", 8 * MS)];
    await page.keyboard.down("Shift");
    await page.mouse.move(from.x + 2, from.y);
    await page.mouse.down();
    await page.mouse.move(to.x - 2, to.y);
    await page.mouse.up();
    await viewer.settle();
    assert.equal(await viewer.text("#measure"), "5 ms");

    const overview = await page.locator("#overview").boundingBox();
    await page.mouse.move(overview.x + overview.width / 2, overview.y + 9);
    await page.mouse.down();
    await page.mouse.move(overview.x + overview.width * 0.75, overview.y + 9);
    await page.mouse.up();
    assertNear((await viewer.view()).begin, 10 * MS, 0.05 * MS);
    assertNear((await viewer.view()).end, 15 * MS, 0.05 * MS);
});

pageTest(
    "filters and pins rows, and restores the view from its address",
    MISSION,
    async (viewer, page) => {
        await viewer.show(1 * MS, 9 * MS);
        await viewer.openTab("Events");
        assert.match((await viewer.column(1))[0], /^0.001\s000\s000 s/);
        await page.getByLabel("Pin logger").click();
        await page.getByLabel("Filter rows").fill("CONTROL, irq");
        await viewer.settle();
        const rows = ["Alerts", "logger", "IRQ 3 timer", "control"];
        assert.deepEqual(await viewer.rowNames(), rows);
        await page.reload();
        assert.deepEqual(await viewer.view(), { begin: 1 * MS, end: 9 * MS, width: 8 * MS });
        assert.deepEqual(await viewer.rowNames(), rows);
        await assertStates(viewer);
        await viewer.show(9.5 * MS, 12 * MS, "&tab=events");
        assert.match((await viewer.column(1))[0], /^0.010\s000\s000 s/);
    },
);

missionTest("searches forwards, backwards and round the end", async (viewer, page) => {
    await viewer.show(0, 2 * MS);
    await page.keyboard.press("/");
    await page.keyboard.type("PING");
    for (const [key, n] of [
        ["Enter", -1],
        ["Enter", 0],
        ["Enter", 1],
        ["Enter", -1],
        ["Shift+Enter", 1],
    ]) {
        await page.keyboard.press(key);
        const { begin, end } = await viewer.view();
        assert.equal(await viewer.text("#content .chosen .fields"), `n = ${n}`);
        assert.ok(begin <= (3 + 2 * n) * MS && end >= (3 + 2 * n) * MS);
    }
    await page.keyboard.type("x");
    await page.keyboard.press("Enter");
    await page.getByText("No match").waitFor();
});

missionTest("jumps to a worst case and to a violation, and explains them", async (viewer, page) => {
    await page.getByText("missed_deadlines <= 0").click();
    assert.match(await viewer.text("#inspector"), /control · Response time 8 ms/);
    await page.getByText("1 missed deadline").click();
    const { from, to } = await viewer.choices();
    assert.deepEqual([from, to], ["2000000", "10000000"]);
    const explanation = await viewer.text("#inspector");
    assert.match(explanation, /control · Response time 8 ms[^]*The deadline is 5 ms/);
    assert.match(
        explanation,
        /6 ms\s+blocked on object bus, held by logger\s+5 ms\s+↳ logger was ready while hog ran/,
    );
    assert.deepEqual((await viewer.rowNames()).slice(4), ["control", "logger", "hog", HOSTILE]);

    await page.getByText("elapsed_max <= 100us").click();
    await viewer.settle();
    assert.match(
        await viewer.text("#inspector"),
        /write · Elapsed time 500 µs[^]*Rule violated: function write/,
    );
    assert.equal(await viewer.text("#measure"), "500 µs");
    assert.ok((await viewer.view()).width < 1 * MS);
    assert.equal(await viewer.text(".label.chosen .name"), "logger");

    await page.goBack();
    await viewer.settle();
    assert.equal(await viewer.text("#measure"), "8 ms");
    assert.match(await viewer.text("#inspector"), /control · Response time/);
});

pageTest("finds a thread among many CPUs", [path("crowd")], async (viewer, page) => {
    assert.deepEqual((await viewer.rowNames()).slice(0, 2), ["job0", "job1"]);
    await viewer.show(17.5 * MS, 18.8 * MS, "&order=view");
    assert.deepEqual((await viewer.rowNames()).slice(0, 3), ["job18", "job17", "job0"]);

    await viewer.show(0, 3 * MS, "&tab=cpus");
    await page.locator("#content").getByRole("button", { name: "CPU 0", exact: true }).click();
    const before = await viewer.brightnessAt("CPU 0", 0.6 * MS, 5);
    const { x, y } = await viewer.spot("CPU 1", 1.6 * MS);
    await page.mouse.click(x, y);
    assert.ok((await viewer.brightnessAt("CPU 0", 0.6 * MS, 5)) > before + 20, "the others fade");
    assert.ok(!(await viewer.rowNames()).includes("job1"));
    await page.keyboard.press("r");
    await viewer.settle();
    assert.equal(await viewer.text(".label.chosen .name"), "job1");
});

pageTest("explains a lesser one of many threads", [path("herd")], async (viewer, page) => {
    const finding = page.getByRole("row", { name: /wake-up latency cow299/ });
    assert.match(await finding.innerText(), /9(\.00)? ms ready while cow150 ran/);
    await viewer.openTab("Threads");
    await page.getByRole("button", { name: "CPU time" }).click();
    await page.getByRole("button", { name: "CPU time" }).click();
    const row = page.getByRole("row", { name: /cow280/ });
    await row.locator("td:has(.histogram) button").first().click();
    await page.locator("#inspector", { hasText: "ready while cow150 ran" }).waitFor();
    assert.ok((await viewer.choices()).involved);
});

pageTest("sorts the figures, and draws their histograms", MISSION, async (viewer, page) => {
    await viewer.openTab("Functions");
    await page.getByRole("button", { name: "Elapsed time" }).click();
    assert.deepEqual(await viewer.column(3), ["10.3 ms", "500 µs"]);
    await page.getByRole("button", { name: "Elapsed time" }).click();
    assert.deepEqual(await viewer.column(1), ["write", "flush"]);
    assert.equal(
        await page.locator("#content .histogram i").first().getAttribute("title"),
        "500 µs to 500 µs: 1 time",
    );
});

pageTest(
    "plots a counter with its extremes, and marks a trigger",
    [path("gauge")],
    async (viewer) => {
        assert.match(await viewer.tooltipAt("depth", 5000 * MS), /10 to 99/);
        assert.ok((await viewer.brightnessAt("depth", 5000 * MS, 10)) < 220);
        assert.ok((await viewer.brightnessAt("depth", 4000 * MS + 50 * MS, 10)) > 240);
        assert.match(await viewer.tooltipAt("Alerts", 8000 * MS), /^trigger_fired/);
        await viewer.show(2500.2 * MS, 2500.4 * MS);
        assert.match(await viewer.tooltipAt("depth", 2500.3 * MS), /^depth = -5/);
    },
);

for (const input of [[path("hour")], "hour.html"]) {
    pageTest(
        `shows a microsecond in an hour, ${input.length > 1 ? "in a report" : "served"}`,
        input,
        async (viewer) => {
            const spike = 1800000.05 * MS;
            assert.ok((await viewer.coloursAt("spike", spike, 18, 2)).includes("running"));
            assert.deepEqual(await viewer.coloursAt("spike", spike / 2, 18, 100), []);
            await viewer.show(spike - 1000, spike + 2000);
            assert.match(
                await viewer.tooltipAt("spike", spike + 500),
                /running on CPU 1\n1 µs from 1800.000\s050\s000 s/,
            );
        },
    );
}

pageTest(
    "a large report says so, and has its worst case in full",
    "hour.html",
    async (viewer, page) => {
        assert.match(await viewer.text("#notice"), /holds an overview[^]*For the rest/);
        await page.locator("#content tr", { hasText: "Longest response" }).first().click();
        const { from } = await viewer.choices();
        assert.match(await viewer.text("#notice"), /This view is in full detail/);
        assert.match(
            await viewer.tooltipAt("steady", Number(from) + 2 * MS),
            /running on CPU 0\n4.99 ms/,
        );
        await viewer.openTab("Events");
        assert.deepEqual((await viewer.column(4)).slice(0, 3), [
            "sched_waking",
            "sched_switch",
            "ping",
        ]);
    },
);

pageTest(
    "a large report lists the events of detail that is in view",
    "hour.html",
    async (viewer) => {
        await viewer.openTab("Events");
        await viewer.show(1100_000 * MS, 1101_000 * MS, "&tab=events");
        assert.match(await viewer.text("#content"), /holds no events here/);
        await viewer.show(1100_000 * MS, 1201_000 * MS, "&tab=events");
        const [first] = await viewer.column(1);
        assert.ok(parseFloat(first) > 1101 && parseFloat(first) < 1201, first);
    },
);

pageTest("flags a fatal error at the very end", [path("crash.log")], async (viewer, page) => {
    const { end, width } = await viewer.view();
    const pixel = width / (await page.locator("#timeline").boundingBox()).width;
    assert.ok((await viewer.brightnessAt("Alerts", end - 5 * pixel, 7)) < 128);
    assert.ok((await viewer.brightnessAt("Alerts", width / 2, 7)) > 200);
});

test("a live trace scrolls, pauses, stalls and goes on", async (context) => {
    const stream = readFileSync(path("stream.bin"));
    const { input, url } = serve(context, "-");
    const quarter = Math.floor(stream.length / 32) * 8;
    input.write(stream.subarray(0, quarter));
    const viewer = await Viewer.open(browser, await url);
    const { page } = viewer;
    const seconds = async () => parseFloat(await viewer.text("#summary"));
    const waitForSeconds = (least) =>
        page.waitForFunction(
            (least) =>
                Number(/^([\d.]+) s/.exec(document.getElementById("summary").textContent)?.[1]) >
                least,
            least,
            { polling: 50 },
        );

    input.write(stream.subarray(quarter, 2 * quarter));
    await waitForSeconds(3.9);
    const first = await viewer.view();
    assertNear(first.end / 1e9, await seconds(), 0.3);
    assert.ok((await viewer.coloursAt("T0", first.end - 100 * MS, 18, 40)).includes("running"));

    await page.getByRole("button", { name: "Pause" }).click();
    const paused = await viewer.view();
    input.write(stream.subarray(2 * quarter, 3 * quarter));
    await waitForSeconds(6);
    assert.deepEqual(await viewer.view(), paused);

    await page.getByText(/^No new events for \d+ s/).waitFor();
    await page.getByRole("button", { name: "Follow" }).click();
    assert.ok((await viewer.view()).end > 6e9);
    input.end(stream.subarray(3 * quarter));
    await page.locator("#live").waitFor({ state: "hidden" });
    assert.ok((await viewer.view()).end > 8e9);
    assert.match(await viewer.text("#notice"), /^The input has ended/);
    await viewer.openTab("Threads");
    assert.ok((await viewer.column(1)).includes("T1"));
    await viewer.close();
});
