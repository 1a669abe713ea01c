/** Every code block of the README and the docs is compiled or run, against the installed package. */
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Logger, Stream } from "effect"
import { DataFile } from "effect-grpo/train"
import { Command } from "effect/cli"
import { execFileSync } from "node:child_process"
import { cpSync, existsSync, globSync, readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, inject, it } from "vitest"
import { commands, configurable } from "../../packages/cli/src/commands/index.ts"
import { expandArguments } from "../../packages/cli/src/config/expand.ts"
import { resolvePlayed } from "../../packages/cli/src/tasks/mix.ts"
import { readServers } from "../../packages/mcp/src/config.ts"
import { newPath } from "../support/cli.ts"
import { compile, repository, run, write } from "./project.ts"

const { project } = inject("release")
const pages = globSync(["*.md", "docs/*.md", "examples/**/*.md"], { cwd: repository })
const textOf = (page: string) => readFileSync(join(repository, page), "utf8")
const fence = /^ *```(\w*)\n(.*?)^ *```$/gms
const blocks = pages.flatMap((page) =>
  [...textOf(page).matchAll(fence)].map(([, language, code], at) => ({
    language,
    code,
    name: `${page.replaceAll(/\W/g, "-")}-${at + 1}`
  }))
)
const written = (language: string) => blocks.filter((block) => block.language === language)

it("has no block of a kind that is not checked, but for plain text", () => {
  expect([...new Set(blocks.map(({ language }) => language))].sort()).toEqual([
    "json",
    "jsonc",
    "sh",
    "text",
    "ts",
    "yaml"
  ])
})

it("TypeScript compiles strictly, and runs unless it needs a download or a server", async () => {
  const programs = written("ts").map(({ code, name }) => ({
    code,
    path: `docs/${name}${code.includes("@effect/vitest") ? ".test" : ""}.ts`
  }))
  for (const { code, path } of programs) write(join(project, path), code)
  expect(await compile(project, "docs", ["docs"])).toEqual([])
  const reachesOut = (code: string) => /\bawait\b/.test(code) && /Hub\.layer|layerUrl|layerEndpoint/.test(code)
  for (const { code, path } of programs)
    if (!path.endsWith(".test.ts") && !reachesOut(code)) await run(project, "node", [path])
  expect(await run(project, "npx", ["vitest", "run", "docs"])).toMatch(/Tests +\d+ passed/)
})

/** Bash runs the block, with programs that only say how they were called. */
const commandsIn = (code: string) => {
  const stubs = ["effect-grpo", "./run", "npx", "npm", "pnpm", "node", "docker"].map(
    (name) => `${name}() { printf '%s\\0' ${name} "$@"; printf '\\1'; }`
  )
  const output = execFileSync("/bin/bash", ["-ec", ["PATH=/nonexistent", ...stubs, code].join("\n")], {
    encoding: "utf8"
  })
  return output
    .split("\u0001")
    .slice(0, -1)
    .map((line) => line.split("\0").slice(0, -1))
}

it("the real parser accepts every command, and every config", async () => {
  const folder = newPath("work")
  const [config, mix, ...others] = written("yaml").toSorted((a, b) => a.name.localeCompare(b.name))
  expect(others).toEqual([])
  write(join(folder, "config.yaml"), config.code)
  write(join(folder, "mix.yaml"), mix.code)
  const played = await Effect.runPromise(
    Effect.provide(resolvePlayed({}, join(folder, "mix.yaml")), NodeServices.layer)
  )
  expect(Object.keys(played.mix)).toHaveLength(3)
  cpSync(join(repository, "test/promises/format-1/run"), join(folder, "runs/a"), { recursive: true })
  process.chdir(folder)

  let parsed = 0
  const idle = commands.map((command) => Command.withHandler(command, () => Effect.sync(() => parsed++)))
  const parse = Command.runWith(Command.withSubcommands(Command.make("effect-grpo"), idle), { version: "0" })
  const developers = [...textOf("run").matchAll(/^ {2}(\w+)\)$/gm)].map(([, name]) => name)
  let expected = 0
  for (const words of written("sh").flatMap(({ code }) => commandsIn(code))) {
    const [program, ...args] = words[0] === "npx" ? words.slice(1) : words
    const example =
      program === "node" ? args[0] : program === "./run" && args[0] === "example" ? `examples/${args[1]}*` : "README.md"
    expect(globSync(example, { cwd: repository })).toHaveLength(1)
    if (program !== "effect-grpo" && (program !== "./run" || developers.includes(args[0]))) continue
    await Effect.runPromise(
      Effect.provide(Effect.flatMap(expandArguments(args, configurable), parse), [NodeServices.layer, Logger.layer([])])
    )
    expect([args, parsed]).toEqual([args, ++expected])
  }
  expect(parsed).toBeGreaterThan(20)
})

it("JSON is read as data for sft", async () => {
  for (const { code, name } of written("json")) {
    const path = newPath(`${name}.jsonl`)
    write(path, code)
    expect(await Effect.runPromise(Stream.runCount(DataFile.sftRows(path)))).toBe(code.trim().split("\n").length)
  }
})

it("JSON with comments is an MCP config", async () => {
  for (const { code } of written("jsonc"))
    expect((await Effect.runPromise(readServers(JSON.parse(code)))).servers).toHaveLength(1)
})

it("every link within the repository leads to a file, and to a heading that it has", () => {
  const slug = (heading: string) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\w -]/g, "")
      .replaceAll(" ", "-")
  const broken = pages.flatMap((page) =>
    [
      ...textOf(page)
        .replaceAll(fence, "")
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)
    ].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page
      const hasAnchor = () => [...textOf(target).matchAll(/^#+ (.*)/gm)].some(([, heading]) => slug(heading) === anchor)
      return existsSync(join(repository, target)) && (!anchor || hasAnchor()) ? [] : `${page}: ${link}`
    })
  )
  expect(broken).toEqual([])
})
