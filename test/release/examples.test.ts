/** The examples as a user runs them: copied into a project that has installed the package. */
import { beforeAll, expect, inject, it } from "vitest"
import { cpSync, globSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { compile, repository, run } from "./project.ts"

const { project } = inject("release")
const node = (...args: Array<string>) => run(project, "node", args, { HF_HUB_OFFLINE: "1" })

beforeAll(async () => {
  cpSync(join(repository, "examples"), join(project, "examples"), { recursive: true })
  await run(project, "npx", ["effect-grpo", "demo", "--offline", "--out", "runs/demo"])
})

it("all compile strictly, and each is in the list", async () => {
  expect(await compile(project, "examples", ["examples"])).toEqual([])
  const list = readFileSync(join(project, "examples/README.md"), "utf8")
  const names = globSync("*", { cwd: join(project, "examples") }).filter((name) => name !== "README.md")
  expect(names.filter((name) => !list.includes(`](${name}`))).toEqual([])
})

it("pipeline", async () => {
  expect(await node("examples/pipeline.ts", "runs/demo/model")).toMatch(
    /step 2: outcome.*The adapter is in runs\/restock\/adapter/s
  )
})

it("discovery", async () => {
  const output = await node("examples/discovery.ts")
  expect(output).toMatch(
    /WARN.*refused the password <redacted>.*Found search_maps and search_photos\..*Task 1 failed with the reason Setup/s
  )
  expect(output).not.toContain("correct-horse")
})

it("reward", async () => {
  expect(
    (await node("examples/reward.ts", "runs/demo/model")).match(/reward -0\.\d+, for [\d.]+ tokens/g)
  ).toHaveLength(2)
})

it("kernels", async () => {
  expect(await node("examples/kernels.ts")).toMatch(/y = 17; dx = 5,6; dA = 2,4; dB = 3\n.*advantages = 0.5,-0.5,0\n/)
})

it("adapter", async () => {
  expect(await node("examples/adapter.ts")).toMatch(/adapter: outcome (0\.[6-9]|1\.0).*The model notifies Lily\./s)
})

it("mocks", async () => {
  expect(await run(project, "npx", ["vitest", "run", "examples"])).toContain("3 passed")
})

it.each(["tasks", "mcp", "conversation", "agent"])("%s", async (name) => {
  expect(readFileSync(join(project, `examples/${name}.ts`), "utf8").split("\n").length).toBeLessThan(40)
  expect((await node(`examples/${name}.ts`, "runs/demo/model")).match(/: outcome [01]/g)).toHaveLength(2)
})
