// Starts `contrail view` and a browser, and reads back what the page draws.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, firefox } from "playwright-core";

const QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
];

const { BROWSER_PATH: executablePath, DOWNLOADS: downloadsPath } = process.env;
export const isFirefox = basename(executablePath).startsWith("firefox");

/** The channel drives a stock Firefox, over WebDriver BiDi. */
export const launch = () =>
    isFirefox
        ? firefox.launch({ executablePath, downloadsPath, channel: "moz-firefox" })
        : chromium.launch({ executablePath, downloadsPath, args: QUIET });

/** The status at the end of the test must be as given, so a sanitizer's finding fails it. */
export function serve(test, words, status = 0) {
    const child = spawn(process.env.CONTRAIL, ["view", "--no-open", ...words], {
        stdio: ["pipe", "pipe", "inherit"],
    });
    const exit = once(child, "exit");
    test.after(async () => {
        child.kill();
        assert.deepEqual(await exit, [status, null]);
    });
    const url = once(createInterface(child.stdout), "line").then(([line]) => line);
    return { input: child.stdin, url };
}

export class Viewer {
    /** Any error in the page, and any request to another place, fails the test. */
    static async open(browser, url, options = {}) {
        const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
        const faults = [];
        const home = url.split("#")[0];
        page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 60000));
        page.on("pageerror", (error) => faults.push(error.stack));
        page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
        page.on("request", (request) => {
            if (![home, "data:", "blob:"].some((start) => request.url().startsWith(start)))
                faults.push(request.url());
        });
        const viewer = new Viewer(page);
        viewer.faults = faults;
        viewer.close = async () => {
            await page.close();
            assert.deepEqual(faults, []);
        };
        await page.goto(url);
        await page.locator("#content :is(table, p)").first().waitFor();
        await page.getByText("The figures come when").waitFor({ state: "hidden" });
        await viewer.settle();
        return viewer;
    }

    constructor(page) {
        this.page = page;
        page.on("request", (request) => this.#requests.push(request));
    }

    #requests = [];

    /** Until the timeline has all that it asked for, and the address has caught up. */
    async settle() {
        // An answer can move the view, which then asks for more. A live page never stops asking.
        for (let round = 0; round < 4; round++) {
            await this.page.evaluate(() => new Promise(requestAnimationFrame));
            await this.page.locator("#timeline[aria-busy=false]").waitFor({ state: "attached" });
            // Timers fire in order, so this outlasts the one that saves the address.
            await this.page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 160)));
            await this.page.locator("#timeline[aria-busy=false]").waitFor({ state: "attached" });
            const requests = this.#requests.splice(0);
            if (requests.length === 0) return;
            await Promise.allSettled(requests.map((request) => request.response()));
        }
    }

    async choices() {
        await this.settle();
        const hash = await this.page.evaluate(() => location.hash);
        return Object.fromEntries(new URLSearchParams(hash.slice(1)));
    }

    async view() {
        const { begin = 0, end } = await this.choices();
        return { begin: Number(begin), end: Number(end), width: end - begin };
    }

    async show(begin, end, more = "") {
        await this.page.evaluate(
            (hash) => (location.hash = hash),
            `begin=${begin}&end=${end}${more}`,
        );
        await this.settle();
    }

    rowNames() {
        return this.page.locator(".label:not(.heading) .name").allTextContents();
    }

    /** The place on the page of a time in a row, `depth` pixels below the row's top. */
    async spot(name, time, depth = 11) {
        const { begin, width } = await this.view();
        const canvas = await this.page.locator("#timeline").boundingBox();
        const label = await this.page
            .locator(".label .name")
            .getByText(name, { exact: true })
            .boundingBox();
        return { x: canvas.x + ((time - begin) / width) * canvas.width, y: label.y + depth };
    }

    /** The red, green and blue of each pixel within `reach` to either side. */
    async #pixelsAt(name, time, depth, reach) {
        return this.page.evaluate(
            ({ x, y, reach }) => {
                const canvas = document.getElementById("timeline");
                const box = canvas.getBoundingClientRect();
                const length = 2 * reach + 1;
                const { data } = canvas
                    .getContext("2d")
                    .getImageData(Math.floor(x - box.x) - reach, y - box.y, length, 1);
                return Array.from({ length }, (_, i) => [...data.slice(4 * i, 4 * i + 3)]);
            },
            { ...(await this.spot(name, time, depth)), reach },
        );
    }

    /** Which colours of the legend are there. */
    async coloursAt(name, time, depth = 11, reach = 0) {
        const drawn = (await this.#pixelsAt(name, time, depth, reach)).map(
            (pixel) => `#${Buffer.from(pixel).toString("hex")}`,
        );
        return this.page.evaluate((drawn) => {
            const style = getComputedStyle(document.documentElement);
            return ["running", "ready", "lock", "blocked", "interrupt", "alert"].filter((colour) =>
                drawn.includes(style.getPropertyValue(`--${colour}`)),
            );
        }, drawn);
    }

    /** Of the darkest pixel nearby, from 0 to 255. */
    async brightnessAt(name, time, depth) {
        const pixels = await this.#pixelsAt(name, time, depth, 2);
        return Math.min(...pixels.map(([red, green, blue]) => (red + green + blue) / 3));
    }

    async tooltipAt(name, time, depth = 11) {
        const { x, y } = await this.spot(name, time, depth);
        await this.page.mouse.move(x, y);
        return this.text("#tooltip");
    }

    text(selector) {
        return this.page.locator(selector).innerText();
    }

    async openTab(name) {
        await this.page.getByRole("tab", { name, exact: true }).click();
        await this.settle();
    }

    /** The bytes of the file that a button saves. Playwright hears of none in Firefox. */
    async download(name) {
        await this.page.getByRole("button", { name, exact: true }).click();
        for (; ; await sleep(50)) {
            const files = readdirSync(downloadsPath).map((file) => join(downloadsPath, file));
            if (files.length !== 1 || /\.(part|crdownload)$/.test(files[0])) continue;
            if (statSync(files[0]).size === 0) continue;
            const bytes = readFileSync(files[0]);
            rmSync(files[0]);
            return bytes;
        }
    }

    column(number) {
        return this.page.locator(`#content tbody td:nth-child(${number})`).allTextContents();
    }
}
