// Starts the browser, and does what the tests in browser.js do again and again.

import assert from "node:assert/strict";
import { readFile, readdir, rm } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { chromium, firefox } from "playwright-core";
import { startRelay } from "./relay.js";

const [target, ownToken, executablePath, folder] = process.argv.slice(2);
const isFirefox = executablePath.includes("firefox");
const downloadsPath = `${folder}/downloads`;
const PATIENCE = 90_000;
await rm(downloadsPath, { recursive: true, force: true });
export const relay = await startRelay(target);
let [browser, launchedWith] = [];

/** Firefox takes dark mode and touch only as it starts. It is driven by WebDriver BiDi, so any build will do. */
async function newPage({ colorScheme, hasTouch, ...options }) {
  const firefoxUserPrefs = {
    "ui.systemUsesDarkTheme": Number(colorScheme === "dark"),
    "ui.primaryPointerCapabilities": hasTouch ? 1 : 6,
    "ui.useOverlayScrollbars": 1,
    "browser.download.alwaysOpenPanel": false,
  };
  const own = isFirefox ? { channel: "moz-firefox", firefoxUserPrefs } : { args: ["--disable-gpu", "--disable-quic"] };
  if (launchedWith !== JSON.stringify(own)) {
    await browser?.close();
    browser = await (isFirefox ? firefox : chromium).launch({ executablePath, downloadsPath, ...own });
    launchedWith = JSON.stringify(own);
  }
  return browser.newPage(isFirefox ? options : { ...options, colorScheme, hasTouch, isMobile: hasTouch });
}

/** Runs `use` on a new page, which may log no error but a failed call, and ask nothing of another address. */
export async function visit(options, use) {
  const page = await newPage(options);
  const faults = [];
  const isFailedCall = (line) => line.location().url.includes("/v1/");
  page.setDefaultTimeout(PATIENCE);
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.type() === "error" && !isFailedCall(line) && faults.push(line.text()));
  page.on("request", (request) => {
    if (!request.url().replace(/^(blob|data):.*/, relay.url).startsWith(relay.url)) faults.push(request.url());
  });
  await page.goto(relay.url);
  try {
    await use(page);
  } catch (error) {
    console.error(faults);
    await photograph(page, "failure");
    throw error;
  }
  assert.deepEqual(faults, []);
  await page.close();
}

export async function finish() {
  await browser?.close();
  relay.close();
}

export function photograph(page, name) {
  return page.screenshot({ path: `${folder}/${name}.png` });
}

export async function enter(page, text) {
  await page.keyboard.insertText(text);
  await page.keyboard.press("Enter");
}

export async function signIn(page, token = ownToken) {
  await page.locator("#token:focus").fill("");
  await enter(page, token);
  await page.locator("#sign-in").waitFor({ state: "hidden" });
}

/** Presses `key` until the focus is on the control that shows `label`. */
export async function tabTo(page, label, key = "Shift+Tab") {
  for (let presses = 0; presses < 40; presses++) {
    await page.keyboard.press(key);
    if ((await page.evaluate(() => document.activeElement.textContent)) === label) return;
  }
  assert.fail(`the keyboard cannot reach ${label}`);
}

/** Returns the turn that `act` starts, once it has ended. */
export async function turn(page, act) {
  const next = page.locator("article").nth(await page.locator("article").count());
  await act();
  await next.and(page.locator("[aria-busy=false]")).waitFor();
  await page.locator("#ask").waitFor();
  return next;
}

export function ask(page, question) {
  return turn(page, () => page.locator("#question").focus().then(() => enter(page, question)));
}

/** The name and the text of what the last such button downloads. */
export async function save(page, label) {
  await page.getByRole("button", { name: label, exact: true }).last().focus();
  if (isFirefox) return page.keyboard.press("Enter").then(takeDownload);
  const [download] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
  return [download.suggestedFilename(), await readFile(await download.path(), "utf8")];
}

/** Firefox tells of no download that a script starts, so this watches its folder. */
async function takeDownload() {
  for (const started = Date.now(); Date.now() - started < PATIENCE; await setTimeout(50)) {
    const [name, ...partial] = await readdir(downloadsPath).catch(() => []);
    if (!name || name.endsWith(".part") || partial.length > 0) continue;
    const text = await readFile(`${downloadsPath}/${name}`, "utf8");
    if (text) return rm(`${downloadsPath}/${name}`).then(() => [name, text]);
  }
  assert.fail("nothing was downloaded");
}

/** On the screen, and not behind the question box. */
export async function assertInView(locator) {
  const isOnTop = await locator.evaluate((own) => {
    const { x, y, width, height } = own.getBoundingClientRect();
    return own.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
  assert.ok(isOnTop, `${locator} is out of view`);
}
