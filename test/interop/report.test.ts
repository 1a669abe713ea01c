/** What the report shows of real runs. `reportEpisodes.test.ts` has the ways of finding an episode. */
import { assert, beforeAll, expect, it } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { RunFolder } from "effect-grpo/train"
import { appendFileSync, cpSync, mkdirSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import type { Page } from "playwright-core"
import { mocks, train } from "../../packages/train/test/support.ts"
import { listedIds, open, screenshot, shown } from "../support/browser.ts"
import { inRepository, newPath, readRows, succeed } from "../support/cli.ts"

const [demo, evaluation] = [newPath("demo"), newPath("eval")]
const pages = { train: join(demo, "report.html"), eval: join(evaluation, "report.html"), sft: newPath("sft.html") }

beforeAll(async () => {
  await succeed("demo", "--offline", "--eval-steps", "5", "--out", demo)
  const environment = newPath("helpdesk.ts")
  writeFileSync(
    environment,
    `export { helpdesk as default } from ${JSON.stringify(inRepository("packages/demo/src/index.ts"))}`
  )
  const tasks = ["--env", environment, "--num-tasks=6", "--num-generations=2", "--max-completion-length=64"]
  await succeed("eval", "--model", join(demo, "model"), "--adapter", demo, "--out", evaluation, ...tasks)
  await succeed("report", join(demo, "warm-start"), "--to", pages.sft)
})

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
  const { faults, page } = await open(pages.train, { colorScheme: theme })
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

it.for(Object.keys(pages))("every cell of a %s run's tables is within the screen, wide or narrow", async (kind) => {
  for (const [width, colorScheme] of [
    [1440, "light"],
    [1440, "dark"],
    [375, "light"],
    [375, "dark"]
  ]) {
    const { faults, page } = await open(pages[kind], { colorScheme, width })
    await screenshot(page, `${kind}-${width}-${colorScheme}`)
    const cells = await page.$$eval(".scroll td:not(:empty)", (all) =>
      all.map((cell) => ({
        right: cell.getBoundingClientRect().right,
        isNamed:
          cell.cellIndex === 0 ||
          innerWidth > 720 ||
          getComputedStyle(cell, "::before").content.includes(cell.dataset.head)
      }))
    )
    expect(cells.length).toBeGreaterThan(40)
    expect(cells.filter(({ isNamed, right }) => right > width || !isNamed)).toEqual([])
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width)
    expect(faults).toEqual([])
    await page.close()
  }
})

it("a group shows the log's episodes, as messages and as the model saw them", async () => {
  const group = readRows(demo, "trajectories.jsonl").filter((row) => row.step === 7 && row.group === 1)
  const { faults, page } = await open(pages.train, { hash: "#episode=7/1/0" })
  expect(await shown(page)).toBe(`Step 7, group 1, task ${group[0].task_index}; Episode 0 (chosen)`)
  const scores = await page.$$eval(".viewer .scores", (all) =>
    all.map((own) => [...own.querySelectorAll("b")].map((b) => Number(b.textContent)))
  )
  expect(scores).toEqual(group.map((row) => [row.outcome, row.reward, expect.closeTo(row.advantage, 1.7)]))
  const [{ logprobs, mask, tokens }] = group
  expect(await page.textContent(".chosen")).toContain(`${mask.filter(Boolean).length} of ${tokens.length} tokens`)
  expect(await page.textContent(".chosen .call")).toBe("read({})")

  await page.click("text=As the model saw it")
  await screenshot(page, "tokens")
  expect(await page.textContent(".chosen .tokens")).toMatch(
    /^<\|im_start\|>.*Read the ticket.*<tool_call>.*<\|im_end\|>$/s
  )
  const surprises = await page.$$eval(".chosen .token", (all) =>
    all.map(({ style }) => Number(style.getPropertyValue("--surprise")))
  )
  expect(surprises).toEqual(
    logprobs.filter((_, at) => mask[at]).map((logprob) => expect.closeTo(1 - Math.exp(logprob), 1.5))
  )
  expect(faults).toEqual([])
})

it("a click on a curve lists that step's episodes, or that evaluation's, and a drag does not", async () => {
  const { faults, page } = await open(pages.train)
  const click = async (title: string, share: number, height = 0.5) => {
    const plot = page.locator(`.chart:has(h3:text-is("${title}")) .u-over`)
    const box = await plot.boundingBox()
    await plot.click({ position: { x: Math.max(1, box.width * share), y: box.height * height } })
  }
  const { height, width, x, y } = await page.locator(".u-over").nth(1).boundingBox()
  await page.mouse.move(x + width / 4, y + height / 2)
  await page.mouse.down()
  await page.mouse.move(x + width / 2, y + height / 2, { steps: 4 })
  await page.mouse.up()
  expect(await page.inputValue("[name=step]")).toBe("")
  await page.reload()

  await click("Learning rate", 13 / 25)
  expect(await page.textContent(".position")).toBe("64 episodes, page 1 of 2")
  expect((await listedIds(page))[0]).toBe("13/0/0")
  await click("Outcome", 0, 0.85)
  expect((await listedIds(page))[0]).toBe("before/0/0")
  expect(faults).toEqual([])
})

it("a held-out task's episodes stand side by side, before and after", async () => {
  const rows = readRows(demo, "held_out.jsonl").filter(({ task_index: task }) => task === 5)
  expect(rows.map((row) => row.evaluation)).toEqual(["before", "step-5", "step-10", "step-15", "step-20", "after"])
  const { faults, page } = await open(pages.train)
  await page.click('#pairs button:text-is("task 5")')
  const sides = page.locator(".pairs .episode")
  expect(await sides.locator(".title b").allTextContents()).toEqual(["before, episode 0", "after, episode 0"])
  expect(await sides.locator(".scores div:first-child b").allTextContents()).toEqual(
    [rows[0], rows[5]].map(({ outcome }) => String(outcome))
  )
  const [left, right] = [await sides.first().boundingBox(), await sides.last().boundingBox()]
  expect([left.y, left.x < right.x]).toEqual([right.y, true])
  const compared = await open(pages.eval)
  expect(await compared.page.locator("#pairs th").allTextContents()).toEqual(["Task", "base", "adapter", "Change"])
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
  await screenshot(page, "compared")
  expect(await page.locator(".viewer .message:last-child pre").allTextContents()).toEqual([markup, markup])
  expect(await page.locator("img, h1 b").count()).toBe(0)
  expect(await page.locator(".chart:has(h3:text-is('Loss')) .u-label").allTextContents()).toEqual([
    "step",
    "1: <b>hostile",
    "2: demo"
  ])
  const legend = await page.$$eval(".u-series:has(svg)", (all) =>
    all.map(
      (row) => `${row.querySelector(".u-label").textContent[0]} ${getComputedStyle(row.querySelector("path")).stroke}`
    )
  )
  expect(new Set(legend).size).toBe(2)
  await page.selectOption("[name=run]", "demo")
  expect(await page.textContent(".position")).toMatch(/^2,032 episodes/)
  expect(faults).toEqual([])
})

it("a report of 50,000 episodes opens, lists them all, and finds the one with an error", async ({ annotate }) => {
  const large = newPath("large")
  mkdirSync(large)
  cpSync(join(demo, "run.json"), join(large, "run.json"))
  const [rows, metrics] = [readRows(demo, "trajectories.jsonl"), readRows(demo, "metrics.jsonl")]
  for (let step = 1; step <= 6250; step++) {
    const group = rows.slice((step % 200) * 8, (step % 200) * 8 + 8).map((row, at) => {
      const calls = step === 3001 && at === 5 ? [{ name: "read", error: "The disk is on fire." }] : row.calls
      const messages = [{ role: "system", content: "A long prompt. ".repeat(100) }, ...row.messages]
      return `${JSON.stringify({ ...row, messages, calls, step, group: 0 })}\n`
    })
    appendFileSync(join(large, "trajectories.jsonl"), group.join(""))
    appendFileSync(join(large, "metrics.jsonl"), `${JSON.stringify({ ...metrics[step % 25], step })}\n`)
  }
  const path = (await succeed("report", large)).trim()
  const { faults, page } = await open(path)
  expect((await inkOf(page)).Outcome).toBeGreaterThan(150)
  const opening = await page.evaluate(() => performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd)
  const searching = await page.$eval("[name=search]", (field) => {
    const started = performance.now()
    Object.assign(field, { value: "disk is ON fire" }).dispatchEvent(new Event("input"))
    return performance.now() - started
  })
  await annotate(JSON.stringify({ bytes: statSync(path).size, opening, searching }))
  expect(await listedIds(page)).toEqual(["3001/0/5"])
  expect(await page.textContent(".notice")).toMatch(/^The page has the text of a sample: [\d,]+ of the 50,000 episodes/)
  await page.fill("[name=search]", "")
  await page.fill("[name=step]", "6250")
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
  expect(await page.textContent(".chosen")).toMatch(
    /Sequence 1 of 2.*2 of 3 tokens trained.*Its answer.*Sequence 2 of 2.*Read the ticket/s
  )
  expect(faults).toEqual([])
})
