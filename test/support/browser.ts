/** Reports in headless Chromium. `SCREENSHOTS=DIR` keeps pictures of them. */
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { type Browser, chromium, type Page } from "playwright-core"
import { afterAll, beforeAll } from "vitest"

let browser: Browser

beforeAll(async () => {
  const executablePath = process.env.CHROMIUM
  if (!executablePath) throw new Error("CHROMIUM is not set. Run the interop suites with `./run interop`.")
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] })
})
afterAll(() => browser?.close())

/** `faults` has every error, dialog and request but the page's own. */
export const open = async (path: string, { colorScheme = "light", hash = "", width = 1440 } = {}) => {
  const page = await browser.newPage({ colorScheme, offline: true, viewport: { width, height: 900 } })
  const { href } = pathToFileURL(path.trim())
  const faults: Array<string> = []
  page.on("pageerror", (error) => faults.push(error.message))
  page.on("console", (message) => faults.push(message.text()))
  page.on("dialog", (dialog) => faults.push(dialog.message()))
  page.on("request", (request) => request.url().startsWith(href) || faults.push(request.url()))
  await page.goto(href + hash)
  await page.waitForSelector("#settings")
  return { page, faults }
}

export const screenshot = async (page: Page, name: string) => {
  const folder = process.env.SCREENSHOTS
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true })
}

export const listedIds = (page: Page) => page.locator(".list button").allTextContents()

/** The episode on the screen, as its group's heading and its own. */
export const shown = async (page: Page) =>
  (await page.locator(".viewer h3, .viewer .chosen .title b").allTextContents()).join("; ")
