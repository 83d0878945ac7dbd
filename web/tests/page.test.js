// tests/cli/test_page.py writes the traces and runs this. tests/cli/view_traces.py describes them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { isFirefox, launch, serve, Viewer } from "./browser.js";

const MS = 1e6;
const HOSTILE = "</script><b>";
const path = (name) => `${process.env.TRACES}/${name}`;
const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url));

/** The system takes half a minute to notice, so this begins now and is the last test. */
const deadLink = process.env.DEAD_LINK && serve({ after }, [process.env.DEAD_LINK], 3);

const browser = await launch();
after(() => browser.close());

/** `input` is the arguments of `contrail view`, or the name of a report. */
function pageTest(name, input, body, options = {}) {
    test(name, async (context) => {
        const url = Array.isArray(input)
            ? await serve(context, input).url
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
        /blocked on object bus.*, held by logger\n6 ms from 0.003/,
    );
    assert.match(await viewer.tooltipAt("CPU 0", 6 * MS), /^hog on CPU 0\n5 ms/);
    assert.match(await viewer.tooltipAt("logger", 5 * MS, 28), /^flush\n10.3 ms/);
    assert.match(await viewer.tooltipAt("logger", 0.7 * MS, 43), /^write\n500 us/);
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
    assert.match(await viewer.tooltipAt("Alerts", 17.5 * MS), /CPU 0: time is doubtful/);
    for (const row of ["CPU 1", "IRQ 3 timer", "logger"])
        assert.match(await viewer.tooltipAt(row, 15 * MS), /CPU 1: 1 event lost/);
    assert.doesNotMatch(await viewer.tooltipAt("CPU 0", 15 * MS), /lost/);
    assert.match(await viewer.text("#cautions"), /2 gaps · 1 event lost/);
});

pageTest(
    "follows a dark theme",
    MISSION,
    async (viewer, page) => {
        // Playwright cannot tell Firefox which scheme to prefer.
        if (isFirefox) await page.getByLabel("Light or dark").click();
        assert.ok((await viewer.brightnessAt("hog", 12.5 * MS, 1)) < 60);
        await assertStates(viewer);
        await page.getByLabel("Light or dark").click();
        await page.reload();
        assert.ok((await viewer.brightnessAt("hog", 12.5 * MS, 1)) > 240);
    },
    { colorScheme: "dark" },
);

missionTest("keeps a name as text", async (viewer, page) => {
    assert.ok((await viewer.tooltipAt(HOSTILE, 4 * MS)).startsWith(`${HOSTILE} running on CPU 1`));
    for (const tab of ["Event list", "Threads"]) {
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
        await viewer.openTab("Event list");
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

    const before = await viewer.choices();
    for (const [text, hits] of [
        ["next_tid == 13", 3],
        ["next_tid = 0xD", 3],
        ["n < 0", 1],
        ['cpu == 1 && (n > 0 || next_comm ~ "<*")', 3],
    ]) {
        await page.getByLabel("Search events").fill(text);
        await page.keyboard.press("Enter");
        await page.getByText(`· ${hits} hit`).waitFor();
    }
    for (let i = 0; i < 4; i++) await page.goBack();
    assert.equal((await viewer.choices()).event, before.event);
});

missionTest("jumps to a worst case and to a violation, and explains them", async (viewer, page) => {
    await page.getByText("missed_deadlines <= 0").click();
    await page.locator("#inspector", { hasText: /Rule violated · thread control/ }).waitFor();
    await page.getByRole("cell", { name: "Missed deadlines", exact: true }).click();
    const { from, to } = await viewer.choices();
    assert.deepEqual([from, to], ["2000000", "10000000"]);
    const explanation = await viewer.text("#inspector");
    assert.match(explanation, /The 8 ms from 0.002[^]*Deadline[^]*5.00 ms/);
    assert.match(
        explanation,
        /6 ms\s+blocked on object bus.*, held by logger, who was:\s+5 ms\s+↳ preempted by hog/,
    );
    assert.deepEqual((await viewer.rowNames()).slice(4), ["control", "logger", "hog", HOSTILE]);

    await page.getByText("elapsed_max <= 100us").first().click();
    await viewer.settle();
    assert.match(
        await viewer.text("#inspector"),
        /Rule violated · function write[^]*elapsed_max <= 100us/,
    );
    assert.equal(await viewer.text("#measure"), "500 us");
    assert.ok((await viewer.view()).width < 1 * MS);
    assert.equal(await viewer.text(".label.chosen .name"), "logger");

    await page.goBack();
    await viewer.settle();
    assert.equal(await viewer.text("#measure"), "8 ms");
    assert.match(await viewer.text("#inspector"), /Missed deadlines · thread control/);
});

pageTest("finds a thread among many CPUs", [path("crowd")], async (viewer, page) => {
    assert.deepEqual((await viewer.rowNames()).slice(0, 2), ["job0", "job1"]);
    await viewer.show(17.5 * MS, 18.8 * MS, "&order=view");
    assert.deepEqual((await viewer.rowNames()).slice(0, 3), ["job18", "job17", "job0"]);

    await viewer.show(0, 3 * MS, "&tab=cpu");
    await page.locator("#content").getByRole("button", { name: "0", exact: true }).click();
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
    const finding = page.getByRole("row", { name: /wake-up latency thread cow299/ });
    assert.match(await finding.innerText(), /9(\.00)? ms preempted by cow150/);
    await viewer.openTab("Threads");
    await page.getByRole("button", { name: "CPU time" }).click();
    await page.getByRole("button", { name: "CPU time" }).click();
    const row = page.getByRole("row", { name: /cow280/ });
    await row.locator("td:has(.histogram) button").first().click();
    await page.locator("#inspector", { hasText: "preempted by cow150" }).waitFor();
    assert.ok((await viewer.choices()).involved);
});

pageTest("sorts the figures, and draws their histograms", MISSION, async (viewer, page) => {
    await viewer.openTab("Functions");
    await page.getByRole("button", { name: "Elapsed time" }).click();
    assert.deepEqual(await viewer.column(3), [">= 10.3 ms", ">= 500 us"]);
    await page.getByRole("button", { name: "Elapsed time" }).click();
    assert.deepEqual(await viewer.column(1), ["write", "flush"]);
    assert.equal(
        await page.locator("#content .histogram i").first().getAttribute("title"),
        "500 us to 500 us: 1 time",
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
                /running on CPU 1\n1 us from 1800.000\s050\s000 s/,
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
        await viewer.openTab("Event list");
        assert.deepEqual((await viewer.column(4)).slice(0, 3), [
            "sched_waking",
            "sched_switch",
            "ping",
        ]);
        await page.getByLabel("Search events").fill("ping");
        await page.keyboard.press("Enter");
        await page.getByText("hits in what this report holds").waitFor();
    },
);

pageTest(
    "a large report lists the events of detail that is in view",
    "hour.html",
    async (viewer) => {
        await viewer.openTab("Event list");
        await viewer.show(1100_000 * MS, 1101_000 * MS, "&tab=events");
        assert.match(await viewer.text("#content"), /holds no events here/);
        await viewer.show(1100_000 * MS, 1201_000 * MS, "&tab=events");
        const [first] = await viewer.column(1);
        assert.ok(parseFloat(first) > 1101 && parseFloat(first) < 1201, first);
    },
);

pageTest("flags a fatal error at the very end", [example("crash.log")], async (viewer, page) => {
    const { end, width } = await viewer.view();
    const pixel = width / (await page.locator("#timeline").boundingBox()).width;
    assert.ok((await viewer.brightnessAt("Alerts", end - 5 * pixel, 7)) < 128);
    assert.ok((await viewer.brightnessAt("Alerts", width / 2, 7)) > 200);
    await page.getByRole("cell", { name: "Crash", exact: true }).click();
    await viewer.settle();
    assert.match(
        await viewer.text("#inspector"),
        /thread NAV \(0x0a010004\) on CPU 1[^]*exception/,
    );
    assert.match(await viewer.text("#content .chosen"), /FATAL_CODE/);
    assert.equal(await viewer.text(".label.chosen .name"), "NAV");
});

pageTest(
    "names a real program's calls from its ELF file",
    [path("crasher.bin"), "-e", path("crasher")],
    async (viewer) => {
        await viewer.openTab("Functions");
        const table = await viewer.text("#content");
        for (const name of ["main", "step", "divide"]) assert.ok(table.includes(name), table);
    },
);

pageTest("draws locks, queues and the heap", [example("flight.log")], async (viewer) => {
    await viewer.show(0, 270 * MS, "&folded=CPUs,Threads");
    assert.match(await viewer.tooltipAt("BUS", 255 * MS), /^BUS held by LOG\n14.8891 ms/);
    assert.match(await viewer.tooltipAt("heap", 255 * MS), /^heap = 1,448/);
    assert.match(await viewer.tooltipAt("TLMQ", 255 * MS), /^TLMQ = 0/);
});

pageTest(
    "follows a chain's worst item and its first drop",
    [path("pipeline.log.gz"), "--interval", "sensor_sample{s}..actuator_write{s}"],
    async (viewer, page) => {
        await page.getByRole("row", { name: /Longest duration interval/ }).click();
        await page.locator("#inspector", { hasText: /with FILT[^]*with ACT/ }).waitFor();
        assert.doesNotMatch(await viewer.text("#inspector"), /blocked on queue/);
        const { from } = await viewer.choices();
        assert.ok((await viewer.brightnessAt("FILT", Number(from) + 1 * MS, 1)) < 128);
        assert.ok((await viewer.brightnessAt("ACT", Number(from) + 1 * MS, 1)) > 200);
        await page.getByRole("row", { name: /Dropped .* first at 0.086967129/ }).click();
        await page.locator("#measure", { hasText: /^0.086\s967\s129 s$/ }).waitFor();
        assert.equal((await viewer.view()).width, 4 * MS);
    },
);

pageTest("works by keys, keeps the focus, and snaps on the axis", MISSION, async (viewer, page) => {
    await viewer.show(2.8 * MS, 9 * MS, "&search=wait");
    for (const key of ["n", "m", "j"]) {
        await page.keyboard.press(key);
        await viewer.settle();
    }
    await page.getByLabel("Search events").fill("next_tid == 13");
    await page.keyboard.press("Enter");
    await page.locator("#measure", { hasText: /^5 ms$/ }).waitFor();

    await viewer.openTab("Threads");
    for (const name of ["CPU time", "Pin hog"]) {
        await page.getByRole("button", { name }).press("Enter");
        await viewer.settle();
        assert.equal(
            await page.getByRole("button", { name }).and(page.locator(":focus")).count(),
            1,
        );
    }

    const [from, to] = [await viewer.spot("hog", 5 * MS), await viewer.spot("hog", 8 * MS)];
    const { y } = await page.locator("#axis").boundingBox();
    await page.mouse.move(from.x + 3, y + 9);
    await page.mouse.down();
    await page.mouse.move(to.x - 3, y + 9);
    await page.mouse.up();
    await page.locator("#measure", { hasText: /^3 ms$/ }).waitFor();

    await viewer.show(0, 9 * MS);
    const arrow = await viewer.spot("control", 2 * MS);
    await page.mouse.click(arrow.x, arrow.y);
    assert.equal((await viewer.choices()).row, "i0");
});

pageTest("goes from a plot over time to that instance", "hour.html", async (viewer, page) => {
    await page.locator("#content tr", { hasText: "Longest response" }).first().click();
    await page
        .locator(".scatter")
        .getByTitle(/^1 ms at 0\.000/)
        .press("Enter");
    const { from = "0", to } = await viewer.choices();
    assert.deepEqual([from, to], ["0", "1000000"]);
});

pageTest(
    "saves a table and a picture, and prints everything",
    "mission.html",
    async (viewer, page) => {
        await viewer.openTab("Threads");
        const lines = (await viewer.download("CSV")).toString().split("\r\n");
        assert.match(
            lines[0],
            /^\ufeff"Name","Identity","CPU time \(ns\)","CPU time, at least \(ns\)"/,
        );
        assert.ok(lines.some((line) => line.startsWith(`"hog","'12",5000000,`)));
        await page.getByRole("button", { name: "Copy" }).click();
        await page.getByRole("button", { name: "Copied" }).waitFor();
        await page.getByLabel("Filter rows").press("Control+v");
        assert.match(await page.getByLabel("Filter rows").inputValue(), /"hog"\t"'12"\t5000000\t/);
        await page.getByLabel("Filter rows").clear();
        const picture = await viewer.download("PNG");
        assert.equal(picture.readUInt32BE(16), 1400, "the width takes in the names");

        await page.evaluate(() => dispatchEvent(new Event("beforeprint")));
        await page.setViewportSize({ width: 700, height: 900 });
        await page.emulateMedia({ media: "print" });
        const paper = await viewer.text("#paper");
        for (const part of [
            /Rule violated/,
            /Judged: 20.0 ms/,
            /[\da-f]{64} +rules/,
            /Start delay/,
            /flush/,
        ])
            assert.match(paper, part);
        assert.ok(await page.evaluate(() => document.body.scrollWidth <= innerWidth));
    },
);

pageTest(
    "a phone shows findings and explanations whole",
    "mission.html",
    async (viewer, page) => {
        await page.getByRole("cell", { name: "Missed deadlines", exact: true }).click();
        await page.locator("#inspector", { hasText: "preempted by hog" }).waitFor();
        const overflows = await page.evaluate(() =>
            [...document.querySelectorAll("body, #content, #inspector")].map(
                (box) => box.scrollWidth > box.clientWidth || box.clientWidth < 380,
            ),
        );
        assert.deepEqual(overflows, [false, false, false]);
    },
    { viewport: { width: 390, height: 800 } },
);

pageTest("pinned rows take at most half the height", [path("crowd")], async (viewer, page) => {
    await viewer.show(0, 20 * MS, `&pinned=${Array.from({ length: 20 }, (_, n) => `c${n}`)}`);
    const [pinned, all] = await Promise.all(
        ["#pinned-scroller", "#labels"].map((box) => page.locator(box).boundingBox()),
    );
    assertNear(pinned.height, all.height / 2, 1);
    await page.getByLabel("Pin CPU 19").scrollIntoViewIfNeeded();
    assert.match(await viewer.tooltipAt("CPU 19", 19.4 * MS), /^job19 on CPU 19/);
});

pageTest(
    "a campaign leads to the run with the worst case",
    "campaign.html",
    async (viewer, page) => {
        await page
            .getByRole("row", { name: /Longest response time thread job 3.00 ms in run2/ })
            .click();
        await page.getByTitle("1.5 ms after run 2").waitFor();
        await page.getByText("Show it on the timeline of run2").click();
        await page.locator("#measure", { hasText: /^3 ms$/ }).waitFor();
        assert.match(await viewer.tooltipAt("job", 2 * MS), /running on CPU 0\n3 ms/);
        await page.goBack();
        await page.getByText("the worst so far, last changed by run 3").waitFor();
    },
);

test("a live trace scrolls, pauses, stalls and goes on", async (context) => {
    const stream = readFileSync(path("stream.bin"));
    const { input, url } = serve(context, ["-"]);
    const quarter = Math.floor(stream.length / 32) * 8;
    const viewer = await Viewer.open(browser, await url);
    const { page } = viewer;
    await page.getByRole("button", { name: "Pause" }).click();
    input.write(stream.subarray(0, quarter));
    await page.locator(".label .name", { hasText: "T0" }).waitFor();
    assert.equal((await viewer.view()).width, 2000 * MS, "a pause before the first event");
    await page.getByRole("button", { name: "Follow" }).click();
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
    await viewer.openTab("Event list");
    const paused = await viewer.view();
    await page.locator("#content").evaluate((box) => box.scrollTo(0, 300));
    await page.route("**/outline*", (route) => route.abort(), { times: 1 });
    await page.getByText("The server does not answer").waitFor();
    input.write(stream.subarray(2 * quarter, 3 * quarter));
    await waitForSeconds(6);
    assert.ok(await page.locator("#silence").isHidden());
    if (!isFirefox) assert.match(viewer.faults.pop(), /Failed to load/);
    assert.deepEqual(await viewer.view(), paused);

    await page.getByText(/^No new events for \d+ s · at least \d+ records held back/).waitFor();
    assert.equal(await page.locator("#content").evaluate((box) => box.scrollTop), 300);
    await page.getByRole("button", { name: "Follow" }).click();
    assert.ok((await viewer.view()).end > 6e9);
    input.end(stream.subarray(3 * quarter));
    await page.locator("#live").waitFor({ state: "hidden" });
    assert.ok((await viewer.view()).end > 8e9);
    await page.reload();
    await page.locator("#summary", { hasText: "the input has ended" }).waitFor();
    await viewer.openTab("Threads");
    assert.match(await viewer.text("#content"), /^T1 0x/m);
    await viewer.close();
});

test("tells of a link that has died without a reset", { skip: !deadLink }, async () => {
    const viewer = await Viewer.open(browser, await deadLink.url);
    await viewer.page.locator("#cautions", { hasText: /broke off.*timed out/ }).waitFor();
    await viewer.page.reload();
    await viewer.page.locator("#cautions", { hasText: /broke off.*timed out/ }).waitFor();
    assert.match(await viewer.text("#summary"), /events · the input has ended/);
    await viewer.close();
});
