// browser.js URL TOKEN CHROMIUM FOLDER: uses the page as a person would. page.rs runs it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { chromium } from "playwright-core";

const [url, token, executablePath, folder] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });

/** Runs `use` on a new page, which may log no error and ask nothing of another address. */
async function visit(options, use) {
  const page = await browser.newPage(options);
  const faults = [];
  page.setDefaultTimeout(90_000);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.type() === "error" && !line.text().includes("401") && faults.push(line.text()));
  page.on("request", (request) => request.url().replace(/^blob:.*/, url).startsWith(url) || faults.push(request.url()));
  await page.goto(url);
  await use(page);
  assert.deepEqual(faults, []);
  await page.close();
}

function photograph(page, name) {
  return page.screenshot({ path: `${folder}/${name}.png` });
}

async function enter(page, text) {
  await page.keyboard.insertText(text);
  await page.keyboard.press("Enter");
}

async function signIn(page) {
  await page.locator("#token:focus").fill("");
  await enter(page, token);
  await page.locator("#question").waitFor();
}

/** Presses `key` until the focus is on the control that shows `label`. */
async function tabTo(page, label, key = "Shift+Tab") {
  for (let presses = 0; presses < 30; presses++) {
    await page.keyboard.press(key);
    if ((await page.evaluate(() => document.activeElement.textContent)) === label) return;
  }
  assert.fail(`the keyboard cannot reach ${label}`);
}

/** Returns the turn that `act` starts, once it has ended. */
async function turn(page, act) {
  const next = page.locator("article").nth(await page.locator("article").count());
  await act();
  await next.and(page.locator("[aria-busy=false]")).waitFor();
  await page.locator("#ask").waitFor();
  return next;
}

function ask(page, question) {
  return turn(page, () => page.locator("#question").focus().then(() => enter(page, question)));
}

async function save(page, label) {
  await tabTo(page, label);
  const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
  return [download.suggestedFilename(), await readFile(await download.path(), "utf8")];
}

async function byKeyboard(page) {
  await page.locator("#token:focus").waitFor();
  await enter(page, "wrong");
  await page.getByText("That token is not valid.").waitFor();
  await photograph(page, "sign-in");
  await signIn(page);
  await photograph(page, "starters");

  await tabTo(page, "What is the total?");
  assert.match(await (await turn(page, () => page.keyboard.press("Enter"))).innerText(), /48,213/);

  const cities = await ask(page, "Why do the cities differ?");
  assert.equal(await cities.locator(".headline").innerText(), "São Paulo leads with 30,000.");
  assert.equal(await cities.locator(".comment").innerText(), "Oslo sold 12,000. Lima sold 6,213.");
  assert.deepEqual(await cities.locator("td").allInnerTexts(), ["São Paulo", "30,000", "Oslo", "12,000", "Lima", "6,213"]);
  assert.match(await cities.getByRole("img").first().getAttribute("aria-label"), /^Bar chart: Sales by city/);
  await cities.locator(".bars .point").nth(1).hover({ force: true });
  assert.match(await cities.locator(".hovertext").textContent(), /Oslo.*12,000/);
  await photograph(page, "answer");
  assert.deepEqual(await save(page, "Download CSV"), [
    "sales-by-city.csv",
    "\ufeffcity,amount\nSão Paulo,30000\nOslo,12000\nLima,6213\n",
  ]);
  await tabTo(page, "SQL");
  await page.keyboard.press("Enter");
  assert.deepEqual(await cities.locator("pre .keyword").allInnerTexts(), ["SELECT", "FROM", "ORDER", "BY", "DESC"]);

  await (await ask(page, "As a pie")).locator(".slice").nth(2).waitFor();
  await ask(page, "The best");
  await tabTo(page, "What is the total?");
  assert.match(await (await turn(page, () => page.keyboard.press("Enter"))).innerText(), /48,213/);

  await ask(page, "Most sales");
  await tabTo(page, "↔ In all cities");
  assert.match(await (await turn(page, () => page.keyboard.press("Enter"))).innerText(), /48,213/);

  assert.equal(await (await ask(page, "Payroll")).locator("pre").innerText(), "SELECT cost FROM payroll");
  await photograph(page, "approval");
  await tabTo(page, "Approve");
  assert.match(await (await turn(page, () => page.keyboard.press("Enter"))).innerText(), /7,100/);

  const stopped = await turn(page, async () => {
    await enter(page, "Take your time");
    await page.locator("[aria-busy=true] pre").waitFor();
    await page.locator("[aria-busy=true] .working", { hasText: "Reading the question" }).waitFor();
    await photograph(page, "working");
    await page.keyboard.press("Escape");
  });
  assert.match(await stopped.innerText(), /Stopped\./);

  await page.keyboard.insertText("weekly");
  await tabTo(page, "Report", "Tab");
  const report = await turn(page, () => page.keyboard.press("Enter"));
  assert.equal(await report.locator("h3").innerText(), "Weekly review");
  assert.equal(await report.locator("table").count(), 1);
  await report.locator(".bars .point").nth(2).waitFor();
  await photograph(page, "report");
  assert.match((await save(page, "Download report"))[1], /<h1>Weekly review/);

  const choosing = page.waitForEvent("filechooser");
  await page.locator("#question").focus();
  await tabTo(page, "+", "Tab");
  const read = await turn(page, async () => {
    await page.keyboard.press("Enter");
    const chooser = await choosing;
    await chooser.setFiles({ name: "stops.csv", mimeType: "text/csv", buffer: Buffer.from("city,nights\nOslo,2\nRome,3\n") });
  });
  assert.match(await read.innerText(), /Read 2 rows and 2 columns as stops/);
  await ask(page, "Everything");
  assert.match((await save(page, "Excel"))[0], /\.xlsx$/);

  await page.reload();
  await page.locator("#question:focus").waitFor();
  await tabTo(page, "Sign out");
  await page.keyboard.press("Enter");
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
}

async function withMarkupInTheData(page) {
  await signIn(page);
  const guests = await ask(page, "Guests");
  await guests.locator(".bars .point").first().hover({ force: true });
  await guests.locator(".hovertext").waitFor();
  await guests.locator("summary").click();
  assert.equal(await guests.locator("td").first().innerText(), "<script>window.ran = 1</script>");
  assert.equal(await guests.locator("th").first().innerText(), "<b>name</b>");
  assert.equal(await guests.locator("script, img, a, b, i, u").count(), 0);
  assert.equal(await page.evaluate(() => window.ran), undefined);
  await page.screenshot({ path: `${folder}/markup-dark.png`, fullPage: true });
  const shade = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(shade, "rgb(26, 26, 26)");
}

async function onAPhone(page) {
  const assertFits = async () => assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await assertFits();
  await signIn(page);
  assert.equal(await page.locator("#question:focus").count(), 0);
  await photograph(page, "phone-starters");
  await (await ask(page, "Why do the cities differ?")).locator(".bars .point").nth(2).waitFor();
  await photograph(page, "phone-answer");
  const wide = await ask(page, "Everything");
  await wide.locator("summary").tap();
  assert.ok(await wide.locator(".rows").evaluate((rows) => rows.scrollWidth > rows.clientWidth));
  await assertFits();
  await photograph(page, "phone-wide");
}

try {
  const desk = { viewport: { width: 1100, height: 900 } };
  await visit(desk, byKeyboard);
  await visit({ ...desk, colorScheme: "dark" }, withMarkupInTheData);
  await visit({ viewport: { width: 360, height: 740 }, deviceScaleFactor: 2, isMobile: true, hasTouch: true }, onAPhone);
} finally {
  await browser.close();
}
