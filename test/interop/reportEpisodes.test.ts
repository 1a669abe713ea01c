/** Finding an episode in the report, and finding it again. The run is of mocks, whose failures are known. */
import { beforeAll, expect, it } from "@effect/vitest"
import { Effect, Layer, Stream } from "effect"
import { Reward, Trainer } from "effect-grpo"
import { Report } from "effect-grpo/report"
import { MockChat } from "effect-grpo/testing"
import { Grpo, RunFolder } from "effect-grpo/train"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { mocks, outage } from "../../packages/train/test/support.ts"
import { listedIds, open, screenshot, shown } from "../support/browser.ts"
import { newPath, readRows } from "../support/cli.ts"

/** By its index, a task's set-up fails, its search is refused, or its answer is wrong. The rest pass. */
const world = {
  policy: { turns: [MockChat.call("search", {}), MockChat.call("answer", {})] },
  environment: {
    tasks: 200,
    setup: ({ index }) => (index % 20 === 0 ? Effect.fail(outage) : Effect.void),
    tools: {
      search: (_, { index }) =>
        index % 5 === 1
          ? { text: `Quota exceeded for user ${index}`, isError: true }
          : { text: "Found.", reward: 0.125 },
      answer: (_, { index }) => ({ finished: true, reward: index % 5 === 1 || index % 10 === 2 ? 0 : 1 })
    }
  },
  reward: Reward.layerWeighted({
    outcome: { score: Reward.outcome },
    judge: {
      scoreGroup: (episodes, { explain }) =>
        episodes.map(({ task }, place) => (explain(place, "<b>Wordy.</b>"), task.index / 1000))
    }
  })
}

const train = (folder: string, maxSteps: number, between = (_step: number): Promise<unknown> => Promise.resolve()) =>
  Trainer.use(({ steps }) => Stream.runForEach(steps, ({ step }) => Effect.promise(() => between(step)))).pipe(
    Effect.provide(
      Report.layer(folder).pipe(
        Layer.provide(Grpo.layer({ maxSteps, tasksPerStep: 20, numGenerations: 2, lrSchedulerType: "constant" })),
        Layer.provide(RunFolder.layer(folder, { resume: true })),
        Layer.provide(mocks(world))
      )
    ),
    Effect.runPromise
  )

const folder = newPath("run")
const path = join(folder, "report.html")
beforeAll(() => train(folder, 10))

const cellsOf = (page, table: string) =>
  page.$$eval(`${table} tbody tr`, (rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent)))
const total = async (page) => Number.parseInt(await page.textContent(".position"))

it("failures are tallied, and episodes can be searched, filtered and sorted", async () => {
  const { faults, page } = await open(path)
  await screenshot(page, "failures")
  expect(await cellsOf(page, ".tally")).toEqual([
    ["search: Quota exceeded for user #", "80", "20%"],
    ["It finished, with too low an outcome", "40", "10%"],
    ["The server went away.", "20", "5%"]
  ])
  await page.click(".tally >> text=The server went away.")
  expect((await cellsOf(page, ".list")).map(([, , ending]) => ending)).toEqual(
    Array.from({ length: 20 }, () => "failed")
  )
  await page.click(".tally >> text=The server went away.")

  await page.fill("[name=search]", "exceeded for USER 116")
  expect((await cellsOf(page, ".list")).map(([, task]) => task)).toEqual(["116", "116"])
  await page.fill("[name=search]", "")
  await page.selectOption("[name=show]", "not passed")
  expect(await total(page)).toBe(140)
  await page.selectOption("[name=sort]", "highest reward")
  expect((await cellsOf(page, ".list")).slice(0, 3).map(([, task]) => task)).toEqual(["196", "196", "192"])
  await page.click("text=Next page")
  expect(await page.textContent(".position")).toBe("140 episodes, page 2 of 3")
  expect(faults).toEqual([])
})

it("a page shows each call's reward, the named rewards, the judge's reasons, the tools and the warnings", async () => {
  const { faults, page } = await open(path, { hash: "#task=3" })
  expect(await page.locator(".chosen .message .role").allTextContents()).toEqual(
    expect.arrayContaining(["tool · search · reward 0.125", "tool · answer · reward 1"])
  )
  expect(await page.locator(".chosen .rewards, .chosen .reason").allTextContents()).toEqual([
    "outcome 1, judge 0.003",
    "judge: <b>Wordy.</b>"
  ])
  const seconds = expect.stringMatching(/^\d/)
  expect(await cellsOf(page, "#tools")).toEqual([
    ["search", "380", "21% (80)", seconds, seconds],
    ["answer", "380", "0% (0)", seconds, seconds]
  ])
  expect(await page.textContent("main > section:first-of-type")).toMatch(
    /^Warnings.*failed, and is left out: The server went away. \(19 more warnings like it\)/s
  )
  expect(faults).toEqual([])
})

it("an address holds its episode in an open tab, and once the run has grown", async () => {
  const growing = newPath("growing")
  await train(growing, 2)
  const { faults, page } = await open(join(growing, "report.html"))
  await page.selectOption("[name=sort]", "latest first")
  const [{ hash }, episode] = [new URL(page.url()), await shown(page)]
  expect(episode).toMatch(/^Step 2, group 19, .*Episode 1/)

  await page.click(".list button >> nth=7")
  expect(await shown(page)).not.toBe(episode)
  await page.goto(page.url().replace(/#.*/, hash))
  await expect.poll(() => shown(page)).toBe(episode)

  await train(growing, 5)
  const later = await open(join(growing, "report.html"), { hash })
  expect([await shown(later.page), await total(later.page)]).toEqual([episode, 200])
  expect((await later.page.locator(".chosen").boundingBox()).y).toBeLessThan(900)
  expect([...faults, ...later.faults]).toEqual([])
})

it("Back undoes a filter, and a typed search as a whole", async () => {
  const { faults, page } = await open(path)
  await page.selectOption("[name=ending]", "finished")
  await page.locator("[name=search]").pressSequentially("quota")
  expect(await total(page)).toBe(80)
  for (const [episodes, search, ending] of [
    [380, "", "finished"],
    [400, "", ""]
  ]) {
    await page.goBack()
    await expect.poll(() => total(page)).toBe(episodes)
    expect([await page.inputValue("[name=search]"), await page.inputValue("[name=ending]")]).toEqual([search, ending])
  }
  expect(faults).toEqual([])
})

it("with the keyboard alone, the episodes are a few stops away, and the focus stays put", async () => {
  const { faults, page } = await open(path)
  const focus = () => page.evaluate(() => document.activeElement.name || document.activeElement.dataset.key)
  const tabTo = async (wanted: RegExp, most: number) => {
    for (let stops = 0; stops < most && !wanted.test(await focus()); stops++) await page.keyboard.press("Tab")
    expect(await focus()).toMatch(wanted)
  }
  await tabTo(/^step$/, 4)
  await page.keyboard.type("10")
  expect([await focus(), (await listedIds(page))[0]]).toEqual(["step", "10/0/0"])
  await tabTo(/^10\/0\/0$/, 5)
  for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key)
  expect([await focus(), await shown(page)]).toEqual([
    "10/1/1",
    expect.stringMatching(/^Step 10, group 1, .*Episode 1/)
  ])
  await tabTo(/^view$/, 1)
  await page.keyboard.press("Enter")
  expect(await focus()).toBe("view")
  expect(await page.locator("#tasks button").count()).toBe(190)
  expect(await page.locator('#tasks button[tabindex="0"]').count()).toBe(1)
  expect(faults).toEqual([])
})

it("an open page keeps up with a run, keeps its place, and stops when the run has ended", async () => {
  const live = newPath("live")
  let opened
  const place = () =>
    opened.page.evaluate(() => [
      scrollY,
      document.querySelector(".list .scroll").scrollTop,
      document.activeElement.dataset.key
    ])
  let before
  await train(live, 3, async (step) => {
    if (step !== 1) return
    await expect.poll(() => existsSync(join(live, "report.html")), { timeout: 60_000 }).toBe(true)
    opened = await open(join(live, "report.html"))
    expect(await opened.page.isChecked("[name=follow]")).toBe(true)
    await opened.page.click(".list button >> nth=30")
    before = [await shown(opened.page), ...(await place())]
  })
  const { faults, page } = opened
  await page.waitForSelector(`text=${readRows(live, "trajectories.jsonl").length} episodes, page`, { timeout: 60_000 })
  expect(before[2]).toBeGreaterThan(0)
  await expect
    .poll(async () => [await shown(page), ...(await place())])
    .toEqual([before[0], expect.any(Number), ...before.slice(2)])
  expect(
    await page.locator(".list [aria-current=true]").evaluate((own) => own.getBoundingClientRect().top)
  ).toBeLessThan(900)
  expect(await page.locator("[name=follow]").count()).toBe(0)
  expect(faults).toEqual([])
})
