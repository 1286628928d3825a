// drive.mjs SCENE FILE... uses a page as a reader would, and prints the text of all its views.
import assert from "node:assert/strict";
import { withPage } from "./browser.mjs";

const show = (page, title) => page.getByRole("link", { name: title, exact: true }).click();

async function sightNs(page) {
    const [length, from] = (await page.textContent("#sight")).split(" from ").map((text) => {
        const [number, unit] = text.split(" ");
        return number * { ns: 1, µs: 1e3, ms: 1e6, s: 1e9 }[unit];
    });
    return { length, from };
}

async function moveAbout(page) {
    await show(page, "Timeline");
    const whole = await sightNs(page);
    await page.hover("#lanes");
    await page.mouse.wheel(0, -300);
    await page.waitForFunction(() => !document.getElementById("sight").textContent.endsWith("from 0 ns"));
    const wheeled = await sightNs(page);
    assert(wheeled.length < whole.length / 2);
    await page.keyboard.press("w");
    const near = await sightNs(page);
    assert(near.length < wheeled.length);
    await page.keyboard.press("d");
    assert((await sightNs(page)).from > near.from);
    await page.keyboard.press("a");
    assert.deepEqual(await sightNs(page), near);
    await page.keyboard.press("s");
    assert((await sightNs(page)).length > near.length);
    await page.keyboard.press("0");
    assert.deepEqual(await sightNs(page), whole);
}

const scenes = {
    async tour() {},

    // The run has one inversion, in which middle runs the function planted.
    async inversion(page) {
        await page.getByRole("button", { name: /control missed its deadline/ }).click();
        assert.match(await page.textContent("#panel"), /held by low, which middle preempted \(in planted\)/);
        const job = await sightNs(page);
        const { x, y, width } = await page.locator("#lanes").boundingBox();
        await page.mouse.move(x + width / 3, y + 40);
        await page.mouse.down();
        await page.mouse.move(x + width - 50, y + 40);
        await page.mouse.up();
        assert.match(await page.textContent("#panel"), /as stamped.*middle.*planted/s);
        await page.keyboard.press("0");
        assert((await sightNs(page)).length > 2 * job.length);
        await moveAbout(page);
        await page.keyboard.press("/");
        await page.keyboard.type("PLANTED\n");
        assert.match(await page.textContent("#status"), /^planted at /);

        await show(page, "Response times");
        await page.getByRole("button", { name: "Show the longest job" }).click();
        assert.deepEqual(await sightNs(page), job);
        await show(page, "Flame graph");
        await page.getByLabel("Search the flames").fill("planted");
        await page.getByText(/^Matches: [1-9]/).waitFor();
        await show(page, "Call graph");
        await page.getByLabel("Edges that never ran").check();
        await show(page, "Tables");
        await page.getByLabel("Table", { exact: true }).selectOption("Threads");
        await page.getByRole("button", { name: "name" }).click();
        assert.equal(await page.locator("section:visible td").first().textContent(), "control");
    },
};

for (const file of process.argv.slice(3)) {
    await withPage(file, async (page) => {
        await scenes[process.argv[2]](page);
        await page.getByRole("button", { name: "Light or dark" }).click();
        for (const tab of await page.getByRole("link").all()) {
            await tab.click();
            console.log(await page.locator("section:visible").innerText());
        }
        assert.equal(await page.locator("script").count(), 2);
    });
}
