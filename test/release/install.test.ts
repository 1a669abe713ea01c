/** From an empty folder to a trained adapter, in each way that docs/install.md gives. */
import { expect, inject, it } from "vitest"
import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { newPath } from "../support/cli.ts"
import { needPretrained, pretrained } from "../support/pretrained.ts"
import { attempt, compile, makeProject, pinned, repository, run, write } from "./project.ts"

const { project, source, tarball }: Record<string, string> = inject("release")
const git = `git+file://${source}`
const pnpm = [
  "--yes",
  `pnpm@${/pnpm_version=(\S+)/.exec(readFileSync(join(repository, "scripts/setup.sh"), "utf8"))[1]}`
]
const peers = pinned("effect", "@types/node")

/** It imports nothing that a user has not installed. */
const program = `
import { Effect, Layer, Stream } from "effect"
import { Definition, Reward, Trainer } from "effect-grpo"
import { ChatTemplate } from "effect-grpo/chat"
import { Dawn } from "effect-grpo/compute"
import { helpdesk } from "effect-grpo/demo"
import { Hub } from "effect-grpo/hub"
import { Model } from "effect-grpo/model"
import { Grpo, RunFolder } from "effect-grpo/train"

const Training = Grpo.layer({ maxSteps: 2, maxCompletionLength: 64 }).pipe(
  Layer.provide([Model.layer({ adapter: "demo/adapter" }), ChatTemplate.layer(), Definition.layer(helpdesk)]),
  Layer.provide([Hub.layer("demo/model"), Dawn.layer, Reward.layerOutcome, RunFolder.layer("more")])
)
const steps = await Effect.runPromise(Effect.provide(Trainer.use(({ steps }) => Stream.runCollect(steps)), Training))
console.log(\`took \${steps.length} steps\`)
`

it.each([
  ["npm", "a tarball", ["npm", "install", tarball]],
  ["npm", "git", ["npm", "install", git]],
  ["pnpm", "a tarball", ["npx", ...pnpm, "add", "--allow-build=webgpu", tarball]],
  ["pnpm", "git", ["npx", ...pnpm, "add", "--allow-build=webgpu", `--allow-build=effect-grpo@${git}`, git]]
])("%s installs it from %s, and it trains", async (_, __, [command, ...args]) => {
  const folder = makeProject(newPath("project"))
  const env = { EFFECT_GRPO_HOME: join(folder, "home"), HF_HUB_OFFLINE: "1" }
  await run(folder, command, [...args, ...peers])
  const cli = (...args: Array<string>) => run(folder, join(folder, "node_modules/.bin/effect-grpo"), args, env)

  expect(await cli("doctor", "--install-driver")).toMatch(/Self-test +passed.*Installing Mesa's lavapipe/s)
  expect(await cli("demo", "--offline", "--out", "demo", "--max-steps", "2")).toContain(
    "The adapter is in demo/adapter"
  )
  expect(readFileSync(join(folder, "demo/report.html"), "utf8")).toContain("uPlot")

  write(join(folder, "program.ts"), program)
  expect(await compile(folder, "tsconfig", ["program.ts"])).toEqual([])
  expect(await run(folder, "node", ["program.ts"], env)).toContain("took 2 steps")
  expect(existsSync(join(folder, "more/adapter/adapter_model.safetensors"))).toBe(true)

  const starter = join(folder, "starter")
  expect(await cli("init", "starter")).toContain("npx effect-grpo train config.yaml")
  expect(await compile(folder, "starter", ["starter"])).toEqual([])
  expect(await run(starter, "node", ["--test"])).toMatch(/pass 2\n/)
  const short = ["--model=../demo/model", "--max-steps=1", "--eval-holdout=1"]
  expect(await run(starter, "npx", ["effect-grpo", "train", "config.yaml", ...short], env)).toContain(
    "runs/first/adapter\n"
  )
})

it("the README's program runs as it is pasted", async (context) => {
  needPretrained(context)
  const [, code] = /^```ts\n(.*?)^```$/ms.exec(readFileSync(join(repository, "README.md"), "utf8"))
  const folder = join(project, "readme")
  write(join(folder, "package.json"), "{}")
  write(join(folder, "train.mts"), code.replace("HuggingFaceTB/SmolLM2-135M-Instruct", pretrained))
  await run(folder, "node", ["train.mts"])
  expect(existsSync(join(folder, "runs/sums/adapter/adapter_model.safetensors"))).toBe(true)
})

const bin = "node_modules/effect-grpo/dist/bin.js"

it("tells an old Node what it needs", async () => {
  const pretend = 'data:text/javascript,Object.defineProperty(process.versions, "node", { value: "20.20.2" })'
  for (const script of [bin, join(source, "scripts/prepare.js")]) {
    const { output, status } = await attempt(project, "node", ["--import", pretend, script, "doctor"])
    expect([status, output.split("\n")[0]]).toEqual([
      1,
      "effect-grpo needs Node 24 or later, and this is Node 20.20.2."
    ])
  }
  const imported = await attempt(project, "node", ["--import", pretend, "--import", "effect-grpo/model", "--eval", ""])
  expect(imported.output).toContain("Error: effect-grpo needs Node 24 or later")
})

it("says what to install, without a conda program or without the cluster's peer", async () => {
  const bare = { PATH: "", MAMBA_EXE: "", CONDA_EXE: "", EFFECT_GRPO_HOME: newPath("home") }
  expect(await attempt(project, process.execPath, [bin, "doctor", "--install-driver"], bare)).toEqual({
    status: 1,
    output: expect.stringContaining("there is no micromamba, mamba or conda on the PATH.\nInstall micromamba")
  })
  expect(await attempt(project, "node", [bin, "worker", "--cluster", "postgres://127.0.0.1:1/none"])).toEqual({
    status: 1,
    output: expect.stringContaining("A cluster needs the package @effect/sql-pg")
  })
})
