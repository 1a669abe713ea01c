import { expect, inject, it } from "vitest"
import { cpSync, globSync, readFileSync } from "node:fs"
import { join } from "node:path"
import manifest from "../../package.json" with { type: "json" }
import { aboutSetting, settingsByMethod } from "../../packages/core/src/internal.ts"
import { publicTypes, typesNamed, undocumented } from "./declarations.ts"
import { compile, run, write } from "./project.ts"

const { project } = inject("release")
const dist = join(project, "node_modules/effect-grpo/dist")

/** These come from schemas. The snapshot has each written out, so the compiler must say that the two are the same. */
const derived = `
  CompletedTrajectory ConversationOptions FailedTrajectory GroupPlan GrpoRow LanguageModelAgent.Sampling LossSettings
  Message Objective OnReply PlaySettings Played SampleOptions Score Task TokenRow ToolCall ToolResult ToolSpec Transcript
`
  .trim()
  .split(/\s+/)
const promised = readFileSync(join(import.meta.dirname, "../promises/types.txt"), "utf8")
const writtenOut = typesNamed(promised, derived)

// Programs keep working. Update the snapshot only for a change under which all that compiled before still does.
it("the public types are as they were promised", () =>
  expect(publicTypes(dist, promised, derived)).toMatchFileSnapshot("../promises/types.txt"))

it("each type that comes from a schema is the one that was promised", async () => {
  expect(writtenOut).toHaveLength(derived.length)
  const checks = (name: string, was = name.split(".").at(-1)) =>
    `true satisfies Same<${was}, ${name.includes(".") ? "Ai" : "Core"}.${name}>`
  const program = (...lines: Array<string>) =>
    [
      'import type * as Core from "effect-grpo"',
      'import type { Ending, LossType, SampleKey } from "effect-grpo"',
      'import type { ChatError, ContextOverflow, EnvironmentError, LanguageModelError } from "effect-grpo"',
      'import type * as Ai from "effect-grpo/ai"',
      "type Json = Core.Json.Json",
      "type JsonObject = Core.Json.JsonObject",
      // Assignment alone would not miss an optional member that has gone.
      "type Keys<A> = A extends unknown ? keyof A : never",
      "type Same<Was, Is> = [Was, Is, Keys<Was>] extends [Is, Was, Keys<Is>] ? true : false",
      ...writtenOut,
      ...lines
    ].join("\n")
  write(join(project, "same.ts"), program(...derived.filter((name) => name !== "Played").map((name) => checks(name))))
  expect(await compile(project, "same", ["same.ts"])).toEqual([])
  write(join(project, "other.ts"), program(checks("Task", "Task & { readonly gone?: string }")))
  expect(await compile(project, "other", ["other.ts"])).toEqual([expect.stringContaining("error TS1360")])
})

it("every export has a doc comment", () => expect(undocumented(dist)).toEqual([]))

it("every setting has a doc comment, which an editor shows", () => {
  const declarations = globSync(`${dist}/*.d.ts`)
    .map((path) => readFileSync(path, "utf8"))
    .join("")
  for (const [name, field] of Object.values(settingsByMethod).flatMap(Object.entries)) {
    const start = aboutSetting(field).description.slice(0, 4)
    expect(declarations).toMatch(new RegExp(String.raw`/\*\* ${start}.* \*/\n  readonly ${name}: Schema`))
  }
  expect(declarations).toContain("/** Episodes in a group (default: 8). */")
})

it("a missing Layer is a compile error, and catchTag narrows each error", async () => {
  cpSync(join(import.meta.dirname, "typeTests.ts"), join(project, "typeTests.ts"))
  expect(await compile(project, "types", ["typeTests.ts"])).toEqual([])
  write(
    join(project, "wrong.ts"),
    'import { Reward } from "effect-grpo"\nexport const wrong: number = Reward.layerOutcome'
  )
  expect(await compile(project, "wrong", ["wrong.ts"])).toEqual([
    expect.stringContaining("wrong.ts(2,14): error TS2322")
  ])
})

it("no entry point loads Dawn until a device is opened", async () => {
  const entries = Object.keys(manifest.exports).map((subpath) => join("effect-grpo", subpath))
  const script = `
    const isLoaded = () => process.report.getReport().sharedObjects.some((path) => path.endsWith("dawn.node"))
    for (const entry of ${JSON.stringify(entries)}) await import(entry)
    const [{ Effect, Layer, Logger }, { Dawn }] = [await import("effect"), await import("effect-grpo/compute")]
    console.log("imported:", isLoaded())
    await Effect.runPromise(Effect.scoped(Layer.build(Layer.provide(Dawn.layer, Logger.layer([])))))
    console.log("opened:", isLoaded())`
  expect(await run(project, "node", ["--input-type=module", "--eval", script])).toMatch(
    /^imported: false\nopened: true\n/
  )
})
