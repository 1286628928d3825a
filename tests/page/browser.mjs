// Opens an exported page in Chromium, and notes all that it should never do.
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export async function withPage(file, use) {
    const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
    const browser = await chromium.launch({ executablePath });
    try {
        const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
        const address = pathToFileURL(file).href;
        const faults = [];
        page.setDefaultTimeout(30000);
        page.on("console", (message) => faults.push(message.text()));
        page.on("pageerror", (error) => faults.push(error.stack));
        page.on("request", (request) => request.url() === address || faults.push(`it asked for ${request.url()}`));
        const began = performance.now();
        await page.goto(address);
        await page.waitForSelector("section");
        await use(page, performance.now() - began);
        if (faults.length) throw new Error(faults.join("\n"));
    } finally {
        await browser.close();
    }
}
