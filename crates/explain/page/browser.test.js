// Drives the page of `tests/explain/shop/Subject.java` in Chromium. `cargo test -p calix --test tools` writes it, and
// names it in PAGE.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, afterEach, beforeEach, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
const executablePath = candidates.find(existsSync) ?? assert.fail("chromium is missing: run .ci/tools");
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1600, height: 900 }, colorScheme: "light" });
const address = pathToFileURL(process.env.PAGE ?? assert.fail("PAGE is not set")).href;

/** @type {string[]} */
const complaints = [];
page.on("console", (message) => complaints.push(message.text()));
page.on("pageerror", (error) => complaints.push(String(error.stack)));
page.on("request", (request) => request.url() === address || complaints.push(`it asks for ${request.url()}`));

/** @param {string} selector */
const texts = (selector) => page.locator(selector).allTextContents();
/** @type {(selector: string, pattern: RegExp) => Promise<void>} */
const expectText = async (selector, pattern) => assert.match((await texts(selector)).join("\n"), pattern);
/** @type {(selector: string, text: string | RegExp) => Promise<void>} */
const click = (selector, text) =>
  page
    .locator(selector, { hasText: text })
    .first()
    .click({ position: { x: 8, y: 8 } });
/** @param {string} method */
const choose = async (method) => {
  const label = (await texts("#compilation option")).find((title) => title.includes(`Subject.${method} `));
  await page.selectOption("#compilation", { label });
};

beforeEach(async () => {
  await page.goto(address);
  await choose("work");
});
afterEach(() => assert.deepEqual(complaints.splice(0), []));
after(() => browser.close());

test("a source line lights up its bytecode, nodes, instructions and remarks", async () => {
  await click("#source .row", "new Point(x, 1)");
  await expectText("#bytecode .lit", /new Subject\$Point/);
  await expectText("#graph .lit", /New\[Subject\$Point\]/);
  await expectText("#code .lit", /mov/);
  await expectText("#drawer .lit", /escapes: stored into the static field last/);
  assert.doesNotMatch((await texts("#bytecode .lit")).join(), /monitorenter/);
});

test("a node and an instruction light up each other and their line", async () => {
  await click("#graph .row", "MonitorEnter");
  await expectText("#source .lit", /synchronized \(LOCK\)/);
  await click("#code .lit", "; lock");
  await expectText("#graph .lit", /^%\d+ MonitorEnter[^\n]*$/);
  await expectText("#bytecode .lit", /^\d+monitorenter$/);
});

test("stepping through the phases shows what each has changed", async () => {
  const phases = await page.locator("#phases button").count();
  await click("#phases button", /^build/);
  await click("#source .row", "new Point(x, 2)");
  await expectText("#graph .lit", /New\[/);
  const removers = [];
  for (let phase = 1; phase < phases; phase++) {
    await page.keyboard.press("ArrowRight");
    if ((await texts("#graph .removed.lit")).some((text) => text.includes("New["))) {
      removers.push(...(await texts("#graph-summary")));
    }
  }
  assert.match(removers.join("\n"), /^after escape: \d+ nodes$/);
  assert.equal(await page.locator("#phases button").last().getAttribute("aria-current"), "true");
});

test("the tabs show the inlining tree, escape paths and the timeline", async () => {
  await click("#tabs button", "Inlining");
  await expectText("#drawer .row", /Inlined Subject\$Point.<init>/);
  await click("#tabs button", "Allocations");
  await click("#drawer .row", "stored into the static field");
  await expectText("#source .lit", /last = kept/);
  await click("#tabs button", "Timeline");
  await expectText("#drawer .row", /Compiled to \d+ bytes[^]*Deoptimized once/);
});

test("keys search, select and change the theme", async () => {
  await click("#source .row", "new Point(x, 1)");
  await page.keyboard.press("ArrowDown");
  await expectText("#source .lit", /last = kept/);
  await page.keyboard.type("/monitorexit");
  await page.keyboard.press("Enter");
  await expectText("#found", /^1 of \d+$/);
  await expectText("#bytecode [aria-selected]", /monitorexit/);
  await page.keyboard.press("Escape");
  assert.deepEqual(await texts(".lit"), []);

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(await background(), "rgb(255, 255, 255)");
  await page.keyboard.press("t");
  assert.equal(await background(), "rgb(22, 24, 29)");
});

test("the program's text stays text", async () => {
  await expectText("#source", /<\/script><img src=x onerror=console.log\(1\)>/);
  await expectText("#bytecode", /ldc "<\/script><img [^"]*\\u001b\[2J"/);
  assert.equal(await page.locator("img").count(), 0);
});

test("no two blocks overlap in any phase of any compilation", async () => {
  for (let index = await page.locator("#compilation option").count(); index-- > 0;) {
    await page.selectOption("#compilation", { index });
    const overlaps = await page.evaluate(() =>
      [...document.querySelectorAll("#phases button")].flatMap((button) => {
        /** @type {HTMLElement} */ (button).click();
        const boxes = [...document.querySelectorAll(".block")].map((block) => block.getBoundingClientRect());
        /** @type {(a: DOMRect, b: DOMRect) => boolean} */
        const overlap = (a, b) =>
          a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
        return boxes.some((a) => boxes.some((b) => overlap(a, b))) ? [button.textContent] : [];
      }),
    );
    assert.deepEqual(overlaps, []);
  }
});
