// browser.js URL TOKEN BROWSER FOLDER: uses the page as a person would. page.rs runs it.

import assert from "node:assert/strict";
import { ask, assertInView, enter, finish, photograph, relay, save, signIn, tabTo, turn, visit } from "./driver.js";

const DESK = { viewport: { width: 1100, height: 900 } };
const PHONE = { viewport: { width: 390, height: 740 }, deviceScaleFactor: 2, hasTouch: true };
const TODAY = /\d{4}-\d\d-\d\d/.source;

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
  await cities.locator("pre").waitFor();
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
  await tabTo(page, "Sign out", "Tab");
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
  await photograph(page, "markup-dark");
  await page.reload();
  await page.locator(".bars .point").first().waitFor();
  await page.locator("#search").fill("<u>");
  await page.locator("#conversations a").first().waitFor();
  assert.equal(await page.locator("body").locator("script, img, b, i, u").count(), 0);
  const shade = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.equal(shade, "rgb(26, 26, 26)");
}

async function onAPhone(page) {
  const assertFits = async () => assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  await assertFits();
  await signIn(page);
  assert.equal(await page.locator("#question:focus").count(), 0);
  await photograph(page, "phone-starters");
  await (await ask(page, "Why do the cities differ?")).locator(".bars .point").nth(2).waitFor();
  await photograph(page, "phone-answer");
  const wide = await ask(page, "Everything");
  await wide.locator("summary").click();
  await wide.getByText("More columns").waitFor();
  assert.ok(await wide.locator(".rows").evaluate((rows) => rows.scrollWidth > rows.clientWidth));
  await assertFits();
  await photograph(page, "phone-wide");

  const days = await ask(page, "Ninety days");
  await days.locator(".xtick").first().waitFor();
  await photograph(page, "phone-line");
  for (const chart of await page.locator(".chart:visible").all()) await assertLegible(chart);

  await page.locator("#menu").click();
  await photograph(page, "phone-menu");
  const report = await turn(page, () => page.locator("#reports").getByText("Weekly review").click());
  assert.equal(await report.locator("h3").innerText(), "Weekly review");
  await assertFits();
}

/** Every label is at least 11 pixels high on the screen and inside the chart, and no two ticks meet. */
async function assertLegible(chart) {
  const faults = await chart.evaluate((frame) => {
    const edge = frame.getBoundingClientRect();
    const texts = [...frame.querySelectorAll("svg text")].filter((text) => text.textContent.trim());
    const ticks = [...frame.querySelectorAll(".xtick text")].map((text) => text.getBoundingClientRect());
    const isFaulty = (text) => {
      const [box, { a, b }] = [text.getBoundingClientRect(), text.getScreenCTM()];
      const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
      return size < 11 || box.left < edge.left - 1 || box.right > edge.right + 1;
    };
    const meet = ticks.slice(1).some((box, index) => box.left < ticks[index].right);
    return [...texts.filter(isFaulty).map((text) => text.textContent), ...(meet || texts.length < 4 ? ["ticks"] : [])];
  });
  assert.deepEqual(faults, []);
}

async function comingBack(page) {
  await signIn(page);
  const questions = ["What is the total?", "Why do the cities differ?", "Twelve days"];
  for (const question of questions) await ask(page, question);
  const address = page.url();
  assert.match(address, /#\/conversations\/\w+$/);
  await page.reload();
  await page.locator(".bars .point").nth(2).waitFor();
  assert.deepEqual(await page.locator("article > h2").allInnerTexts(), questions);
  assert.equal(await page.locator(".comment:visible").innerText(), "Oslo sold 12,000. Lima sold 6,213.");
  assert.match(await page.locator("#conversations [aria-current]").innerText(), /What is the total\?[^]*3 questions/);
  await photograph(page, "reloaded");

  const twelve = page.locator("article").last();
  assert.equal(await twelve.locator("tbody tr:visible").count(), 12);
  assert.ok(await twelve.locator(".rows").evaluate((rows) => rows.scrollHeight <= rows.clientHeight));
  assert.equal(await twelve.locator(".count").innerText(), "12 rows");

  await page.locator("#restart").click();
  const days = await ask(page, "Ninety days");
  assert.notEqual(page.url(), address);
  assert.equal(await days.locator("tbody tr:visible").count(), 10);
  await days.getByText("Show 80 more rows").click();
  assert.equal(await days.locator("tbody tr:visible").count(), 90);
  await zoomIn(page, days);

  await page.locator("#search").fill("TWELVE");
  await page.locator("#conversations .found", { hasText: "Twelve days" }).waitFor();
  assert.equal(await page.locator("#conversations a").count(), 1);
  await page.locator("#conversations a").click();
  await page.locator("article").nth(2).waitFor();
  await assertInView(page.locator("article > h2").last());
  const report = await turn(page, () => page.locator("#reports").getByText("Weekly review").click());
  assert.equal(await report.locator("h3").innerText(), "Weekly review");
  assert.equal(page.url(), address);
  await page.goBack();
  await page.locator("article > h2", { hasText: "Ninety days" }).waitFor();
  assert.equal(await page.locator("#usage").isVisible(), false);
  relay.fault = (path) => path.endsWith("/v1/starters") && { questions: [], reports: [], admin: true };
  await page.reload();
  assert.equal(await page.getByRole("link", { name: "Usage" }).evaluate((link) => link.href), `${relay.url}usage`);
  relay.fault = undefined;
}

/** The drag covers a few days, between the ticks that the whole chart has. */
async function zoomIn(page, answer) {
  const area = answer.locator(".nsewdrag");
  await area.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await area.boundingBox();
  await page.mouse.move(x + width * 0.5, y + height * 0.66);
  await page.mouse.down();
  await page.mouse.move(x + width * 0.56, y + height * 0.79, { steps: 4 });
  await page.mouse.up();
  await answer.locator(".xtick", { hasText: /Apr 2025/ }).nth(2).waitFor();
  assert.match((await answer.locator(".ytick").allTextContents()).join(" "), /^1,\d{3},\d{3} 1,\d{3},\d{3}/);
  await assertLegible(answer.locator(".chart"));
  await photograph(page, "zoomed");
  await answer.getByText("Reset zoom").click();
  await answer.locator(".xtick", { hasText: "Mar" }).first().waitFor();
}

async function passingOn(page) {
  await signIn(page);
  const cities = await ask(page, "Why do the cities differ?");
  const [name, file] = await save(page, "Download answer");
  assert.match(name, new RegExp(`^sales-by-city-${TODAY}\\.html$`));
  assert.match(file, new RegExp(`${TODAY} [^]*São Paulo leads with 30,000[^]*Oslo sold[^]*<img[^]*<table`));
  await cities.getByRole("button", { name: "Share", exact: true }).click();
  await cities.getByText("Copy link").waitFor();
  await photograph(page, "sharing");
  const [own, link] = [page.url(), await cities.getByLabel("Link to this answer").inputValue()];
  const openAs = async (address, token) => {
    await page.locator("#sign-out").click();
    await page.goto(address);
    await page.reload();
    await signIn(page, token);
  };

  await openAs(link, "the-token-of-a-colleague");
  await page.locator(".bars .point").nth(2).waitFor();
  assert.match(await page.locator("main").innerText(), /Shared by “default”[^]*São Paulo leads with 30,000/);
  assert.equal(await page.locator(".sharing, #composer:visible, #conversations a").count(), 0);
  assert.equal((await save(page, "Download answer"))[1], file);
  await photograph(page, "shared");
  await openAs(link, "the-token-of-the-oslo-office");
  await page.getByText("role may not see").waitFor();
  await photograph(page, "not-for-this-role");
  await openAs(own);
  await page.getByText("Stop sharing").click();
  await page.locator(".sharing").waitFor({ state: "hidden" });
  await openAs(link, "the-token-of-a-colleague");
  await page.getByText("none is shared with it").waitFor();

  await page.getByRole("link", { name: "Ask a question" }).click();
  await page.locator("#starters").waitFor();
  await ask(page, "Every page");
  await assertWholeOnPaper(page, (await save(page, "Download answer"))[1]);
}

/** An A4 page has about 700 pixels between its margins. */
async function assertWholeOnPaper(page, file) {
  await page.goto("about:blank");
  await page.setViewportSize({ width: 700, height: 900 });
  await page.setContent(file);
  await page.evaluate(() => {
    for (const { media } of document.styleSheets[0].cssRules) if (media?.mediaText === "print") media.mediaText = "all";
  });
  const ends = await page.locator("td:visible").evaluateAll((all) => all.map((it) => it.getBoundingClientRect().right));
  assert.ok(Math.max(...ends) < 701, `a cell ends at ${Math.max(...ends)}`);
  const headings = await page.locator("th:visible").allInnerTexts();
  assert.equal(new Set(headings).size, 15);
  await photograph(page, "paper");
}

async function whenThingsGoWrong(page) {
  const box = page.locator("#question");
  await signIn(page);
  relay.fault = (path) => path.endsWith("/v1/starters") && 502;
  await page.reload();
  await page.getByText("The server replied 502.").waitFor();
  await box.waitFor();

  relay.fault = () => "down";
  const unsent = await ask(page, "What is the total?");
  assert.match(await unsent.innerText(), /could not be reached/);
  assert.equal(await box.inputValue(), "What is the total?");
  await photograph(page, "down");
  relay.fault = undefined;
  await unsent.getByText("Try again").click();
  await page.getByText("48,213").first().waitFor();
  await page.locator("#ask").waitFor();
  assert.deepEqual([await page.locator("article").count(), await box.inputValue()], [1, ""]);

  const pasted = "why ".repeat(1125).trim();
  const refused = await ask(page, pasted);
  assert.equal(await box.inputValue(), pasted);
  await assertInView(refused.getByText("Try again"));
  await photograph(page, "too-long");
  await box.fill("Twelve days");
  await refused.getByText("Try again").click();
  await page.getByText("12 rows").waitFor();
  await page.locator("#ask").waitFor();

  for (const [end, why] of [
    [() => page.locator("#stop").click(), "Stopped."],
    [relay.cut, "The connection broke"],
    [relay.freeze, "Tally has stopped responding."],
  ]) {
    await box.fill("");
    const broken = await turn(page, async () => {
      await enter(page, "Explain the days slowly");
      await page.locator("[aria-busy=true]").getByText("Show 80 more rows").click();
      await page.locator("[aria-busy=true] > h2").scrollIntoViewIfNeeded();
      await end();
    });
    await assertInView(broken.getByText(why));
  }
  await photograph(page, "frozen");

  await box.fill("weekly");
  const before = await page.locator("article").count();
  const report = await turn(page, () => page.locator("#report").dblclick({ delay: 60 }));
  assert.equal(await report.locator("h3").innerText(), "Weekly review");
  assert.equal(await page.locator("article").count(), before + 1);

  const held = await ask(page, "Payroll");
  await turn(page, () => held.getByRole("button", { name: "Approve" }).click());
  for (const look of [() => undefined, () => page.reload()]) {
    await look();
    await page.getByText("This request has been decided.").waitFor();
    assert.equal(await page.getByRole("button", { name: /^(Approve|Reject)$/ }).count(), 0);
  }

  await box.fill("Something private");
  await page.locator("#search").fill("payroll");
  await page.locator("#sign-out").click();
  await signIn(page, "the-token-of-the-oslo-office");
  assert.deepEqual([await box.inputValue(), await page.locator("#search").inputValue()], ["", ""]);
  assert.equal(await page.locator("article, #conversations a").count(), 0);
  relay.fault = () => 401;
  await page.reload();
  await page.locator("#token:focus").waitFor();
  relay.fault = undefined;
}

try {
  for (const use of [byKeyboard, comingBack, passingOn, whenThingsGoWrong]) await visit(DESK, use);
  await visit({ ...DESK, colorScheme: "dark" }, withMarkupInTheData);
  await visit(PHONE, onAPhone);
} finally {
  await finish();
}
