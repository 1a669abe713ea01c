import { expect, inject, it } from "vitest"
import { cpSync } from "node:fs"
import { join } from "node:path"
import manifest from "../../package.json" with { type: "json" }
import { publicTypes, undocumented } from "./declarations.ts"
import { compile, run, write } from "./project.ts"

const { project } = inject("release")
const dist = join(project, "node_modules/effect-grpo/dist")

// Programs keep working. Update the snapshot only for a change under which all that compiled before still does.
it("the public types are as they were promised", () =>
  expect(publicTypes(dist)).toMatchFileSnapshot("../promises/types.txt"))

it("every export has a doc comment", () => expect(undocumented(dist)).toEqual([]))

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
