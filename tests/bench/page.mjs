// Prints the seconds that a page takes to open, and the frames a second at the slowest of its zooms.
import { withPage } from "../page/browser.mjs";

function panForFrames(frames) {
    return new Promise((done) => {
        const began = performance.now();
        const step = (left) => {
            document.body.dispatchEvent(
                new globalThis.KeyboardEvent("keydown", { key: left % 20 < 10 ? "d" : "a", bubbles: true }),
            );
            if (left) requestAnimationFrame(() => step(left - 1));
            else done((1000 * frames) / (performance.now() - began));
        };
        step(frames);
    });
}

await withPage(process.argv[2], async (page, openingMs) => {
    await page.getByRole("link", { name: "Timeline" }).click();
    const { x, y } = await page.locator("#lanes").boundingBox();
    await page.mouse.move(x + 175, y + 40);
    const rates = [];
    for (let zoom = 0; zoom < 8; zoom++) {
        rates.push(await page.evaluate(panForFrames, 40));
        for (let i = 0; i < 4; i++) await page.keyboard.press("w");
    }
    console.log(openingMs / 1000, Math.min(...rates));
});
