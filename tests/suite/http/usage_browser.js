// usage_browser.js URL ADMIN STAFF CHROMIUM FOLDER: uses /usage as an admin would. usage_page.rs runs it.

import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const [url, admin, staff, executablePath, folder] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
const faults = [];
page.setDefaultTimeout(90_000);
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (line) => line.type() === "error" && !line.text().includes("403") && faults.push(line.text()));
page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));

async function signIn(token) {
  await page.locator("#token").fill(token);
  await page.keyboard.press("Enter");
}

function tile(label) {
  return page.locator(".tiles > div", { hasText: label }).locator(".size").textContent();
}

await page.goto(`${url}usage`);
await signIn(staff);
await page.getByText("This is for admins").waitFor();
assert.equal(await page.locator("#view").isVisible(), false);

// The token of the page at / serves here too.
await page.evaluate(() => sessionStorage.clear());
await page.goto(url);
await signIn(admin);
await page.locator("#question").waitFor();
await page.goto(`${url}usage`);
await page.getByRole("heading", { name: "Suspicions" }).waitFor();
assert.deepEqual([await tile("Turns"), await tile("Declined")], ["12", "4"]);
const shown = await page.locator("main").innerText();
assert.match(shown, /To define next[^]*churn rate[^]*<b>cities<\/b>/);
assert.doesNotMatch(shown, /187.?654|Quill|48,213/);
await page.screenshot({ path: `${folder}/usage-wide.png`, fullPage: true });

await page.setViewportSize({ width: 390, height: 800 });
await page.emulateMedia({ colorScheme: "dark" });
assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
await page.getByRole("button", { name: "Approve" }).click();
await page.locator("strong:focus", { hasText: "Approved" }).waitFor();
await page.getByRole("button", { name: "Dismiss: fees.amount_cents" }).press("Enter");
await page.getByText("Dismissed").waitFor();
await page.screenshot({ path: `${folder}/usage-phone.png`, fullPage: true });

await page.getByLabel("From").fill("2020-01-01");
await page.waitForURL(/since=2020-01-01/);
await page.getByLabel("To", { exact: true }).fill("2020-01-31");
await page.getByText("Nobody asked anything from 2020-01-01 to 2020-01-31.").waitFor();
await page.reload();
await page.getByText("Nobody asked anything from 2020-01-01").waitFor();
await page.getByRole("button", { name: "Confirm: fees.tip_cents" }).waitFor();
assert.equal(await page.locator("#queue li").count(), 1);
await page.getByLabel("Period").selectOption("7");
assert.equal(await tile("Turns"), "12");

await page.getByRole("button", { name: "Sign out" }).click();
assert.doesNotMatch(await page.locator("main").textContent(), /churn|fees/);
assert.deepEqual(faults, []);
await browser.close();
