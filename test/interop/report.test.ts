/** The report in headless Chromium. `SCREENSHOTS=DIR` keeps a picture of each theme. */
import { afterAll, assert, beforeAll, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { RunFolder } from "effect-grpo/train"
import { appendFileSync, cpSync, mkdirSync, statSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { type Browser, chromium, type Page } from "playwright-core"
import { mocks, train } from "../../packages/train/test/support.ts"
import { newPath, readRows, succeed } from "../support/cli.ts"

const demo = newPath("demo")
let browser: Browser

beforeAll(async () => {
  const executablePath = process.env.CHROMIUM
  if (!executablePath) throw new Error("CHROMIUM is not set. Run the interop suites with `./run interop`.")
  await succeed("demo", "--offline", "--eval-steps", "5", "--out", demo)
  browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] })
})
afterAll(() => browser?.close())

/** `faults` has every error, dialog and request but the page's own. */
const open = async (path: string, colorScheme: "light" | "dark" = "light") => {
  const page = await browser.newPage({ colorScheme, offline: true, viewport: { width: 1440, height: 900 } })
  const { href } = pathToFileURL(path.trim())
  const faults: Array<string> = []
  page.on("pageerror", (error) => faults.push(error.message))
  page.on("console", (message) => faults.push(message.text()))
  page.on("dialog", (dialog) => faults.push(dialog.message()))
  page.on("request", (request) => request.url().startsWith(href) || faults.push(request.url()))
  await page.goto(href)
  await page.waitForSelector("#settings")
  return { page, faults }
}

/** By title, how many pixels of each chart are coloured. Axes and grid are grey. */
const inkOf = (page: Page) =>
  page.$$eval(".chart", (cards) =>
    Object.fromEntries(
      cards.map((card) => {
        const canvas = card.querySelector("canvas")
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height)
        let count = 0
        for (let at = 0; at < data.length; at += 4) {
          const parts = data.subarray(at, at + 3)
          count += data[at + 3] > 128 && Math.max(...parts) - Math.min(...parts) > 60
        }
        return [card.querySelector("h3").textContent, count]
      })
    )
  )

it.for(["light", "dark"] as const)("the demo's curves are drawn in the %s theme", async (theme) => {
  const { faults, page } = await open(join(demo, "report.html"), theme)
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${theme}.png`), fullPage: true })
  const ink = await inkOf(page)
  for (const title of [
    "Outcome",
    "Reward",
    "Loss",
    "Gradient norm",
    "Entropy",
    "Sampled tokens in an episode",
    "Endings",
    "Seconds by phase"
  ]) {
    assert.isAbove(ink[title], 150, title)
  }
  expect(await page.locator("#evaluations tbody tr").count()).toBe(6)
  expect(await page.locator(".notice").count()).toBe(0)
  expect(faults).toEqual([])
})

it("the filters show the episodes of the log, and outlast a reload", async () => {
  const rows = readRows(demo, "trajectories.jsonl")
  const { faults, page } = await open(join(demo, "report.html"))
  const groupsWhere = (test) => new Set(rows.filter(test).map(({ group, step }) => `${step} ${group}`)).size
  const position = () => page.locator(".position").textContent()
  expect(await position()).toBe("1 of 200 groups")

  await page.selectOption("[name=step]", "7")
  await page.click("text=Next")
  const group = rows.filter((row) => row.step === 7 && row.group === 1)
  expect(await position()).toBe("2 of 8 groups")
  expect(await page.textContent("#episodes h3")).toBe(`Step 7, group 1, task ${group[0].task_index}`)
  const scores = await page.$$eval(".scores", (all) =>
    all.map((own) => [...own.querySelectorAll("b")].map((b) => Number(b.textContent)))
  )
  expect(scores).toEqual(group.map((row) => [row.outcome, row.reward, expect.closeTo(row.advantage, 1.7)]))
  const sampled = group[0].mask.filter(Boolean).length
  expect(await page.textContent(".episode")).toContain(`${sampled} of ${group[0].tokens.length} tokens`)
  expect(await page.textContent(".episode .call")).toBe("read({})")

  const task = rows[100].task_index
  await page.click(`#tasks button:text-is("task ${task}")`)
  await page.reload()
  expect(await position()).toMatch(`1 of ${groupsWhere((row) => row.task_index === task)} group`)

  await page.selectOption("[name=task]", "")
  const { ending } = rows.find((row) => row.ending !== "finished")
  await page.selectOption("[name=ending]", ending)
  expect(await position()).toMatch(`1 of ${groupsWhere((row) => row.ending === ending)} group`)
  expect(new Set(await page.locator(".ending").allTextContents())).toEqual(new Set([ending]))
  expect(faults).toEqual([])
})

it("markup from a tool stays text, and two runs are drawn together", async () => {
  const markup = `</script><img src=x onerror="alert(1)"><!--<script>\u2028&amp;`
  const hostile = newPath("<b>hostile")
  const environment = {
    prompt: () => markup,
    tools: { answer: () => ({ text: markup, finished: true }), [markup]: () => ({}) }
  }
  await Effect.runPromise(
    Effect.provide(train({ maxSteps: 9 }), Layer.provideMerge(RunFolder.layer(hostile), mocks({ environment })))
  )
  const { faults, page } = await open(await succeed("report", hostile, demo))
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: join(process.env.SCREENSHOTS, "compared.png"), fullPage: true })
  expect(await page.locator(".episode .message:last-child pre").allTextContents()).toEqual([markup, markup])
  expect(await page.locator("img, h1 b").count()).toBe(0)
  expect(await page.locator(".chart:has(h3:text-is('Loss')) .u-label").allTextContents()).toEqual([
    "step",
    "<b>hostile",
    "demo"
  ])
  await page.selectOption("[name=run]", "demo")
  expect(await page.textContent(".position")).toBe("1 of 200 groups")
  expect(faults).toEqual([])
})

it("a report of 50,000 episodes opens, and says that it shows a sample", async ({ annotate }) => {
  const large = newPath("large")
  mkdirSync(large)
  cpSync(join(demo, "run.json"), join(large, "run.json"))
  const [rows, metrics] = [readRows(demo, "trajectories.jsonl"), readRows(demo, "metrics.jsonl")]
  for (let step = 1; step <= 6250; step++) {
    const group = rows.slice((step % 200) * 8, (step % 200) * 8 + 8).map((row) => {
      const messages = [{ role: "system", content: "A long prompt. ".repeat(100) }, ...row.messages]
      return `${JSON.stringify({ ...row, messages, step, group: 0 })}\n`
    })
    appendFileSync(join(large, "trajectories.jsonl"), group.join(""))
    appendFileSync(join(large, "metrics.jsonl"), `${JSON.stringify({ ...metrics[step % 25], step })}\n`)
  }
  const path = (await succeed("report", large)).trim()
  const { faults, page } = await open(path)
  expect((await inkOf(page)).Outcome).toBeGreaterThan(150)
  await annotate(JSON.stringify({ bytes: statSync(path).size }))
  expect(await page.textContent(".notice")).toMatch(/^This is a sample: [\d,]+ of 50,000 episodes/)
  await page.selectOption("[name=step]", "6250")
  expect(await page.locator(".episode").count()).toBe(8)
  expect(faults).toEqual([])
})

it("shows each of an episode's sequences, with its own trained turns", async () => {
  const folder = newPath("agent")
  cpSync(demo, folder, { recursive: true, filter: (path) => !path.endsWith("trajectories.jsonl") })
  const [row] = readRows(demo, "trajectories.jsonl").filter(({ advantage }) => advantage !== 0)
  const messages = [
    { role: "user", content: "A sub-task" },
    { role: "assistant", content: "Its answer" }
  ]
  const earlier = { messages, tools: [], tokens: [1, 2, 3], mask: [0, 1, 1], logprobs: [0, -1, -1] }
  appendFileSync(join(folder, "trajectories.jsonl"), `${JSON.stringify({ ...row, earlier_sequences: [earlier] })}\n`)
  const { faults, page } = await open(await succeed("report", folder))
  expect(await page.textContent(".episode")).toMatch(
    /Sequence 1 of 2.*2 of 3 tokens trained.*Its answer.*Sequence 2 of 2.*Read the ticket/s
  )
  expect(faults).toEqual([])
})
