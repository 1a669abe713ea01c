import { mkdirSync, writeFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, it } from "vitest"
import { newPath, start } from "./support/cli.ts"

const check = (files: Record<string, string>) => {
  const root = newPath("repository")
  const manifest = JSON.stringify({ name: "effect-grpo", exports: { ".": "", "./ors": "" } })
  for (const [name, text] of Object.entries({ "package.json": manifest, ...files })) {
    mkdirSync(dirname(join(root, name)), { recursive: true })
    writeFileSync(join(root, name), text)
  }
  return start("scripts/imports.ts", [root]).result
}

it("allows the imports that point the right way", async () => {
  const result = await check({
    "examples/a.ts": 'import "effect-grpo"\nimport "effect-grpo/ors"\nimport "./b.ts"',
    "packages/cli/src/a.ts": 'import "@effect-grpo/train"\nimport manifest from "../../../package.json"',
    "packages/compute/src/deep/a.ts": 'await import("webgpu")\nimport "../b.ts"',
    "packages/model/src/a.ts": 'import "@effect-grpo/compute/internal"\nimport "@effect-grpo/core"',
    "packages/train/test/a.ts": 'import "effect-grpo/testing"'
  })
  expect(result).toEqual({ status: 0, stdout: "", stderr: "" })
})

it("names every violation, however the import is written", async () => {
  const { status, stderr } = await check({
    "examples/a.ts": 'import "@effect-grpo/core"\nimport "effect-grpo/cli"\nimport "../packages/core/src/index.ts"',
    "packages/cli/src/a.ts": 'await import("webgpu")\nexport * from "../../core/src/index.ts"',
    "packages/train/src/a.ts": 'import type {\n  A\n} from "@effect-grpo/ors"\nimport { B } from "effect-grpo/ors"'
  })
  expect(status).toBe(1)
  expect(stderr.trimEnd().split("\n")).toEqual([
    'examples/a.ts:1: "@effect-grpo/core": examples import only the public entry points',
    'examples/a.ts:2: "effect-grpo/cli": examples import only the public entry points',
    'examples/a.ts:3: "../packages/core/src/index.ts": examples import only the public entry points',
    'packages/cli/src/a.ts:1: "webgpu": only compute loads webgpu',
    'packages/cli/src/a.ts:2: "../../core/src/index.ts": a relative import must stay inside its package',
    'packages/train/src/a.ts:3: "@effect-grpo/ors": train may import only core',
    'packages/train/src/a.ts:4: "effect-grpo/ors": packages import each other as @effect-grpo/NAME'
  ])
})

it("names a circle, even of types", async () => {
  const { status, stderr } = await check({
    "packages/core/src/a.ts": 'import "./deep/b.ts"\nimport "./c.ts"',
    "packages/core/src/c.ts": 'import "./deep/b.ts"',
    "packages/core/src/deep/b.ts": 'import type { D } from "../d.ts"',
    "packages/core/src/d.ts": 'export type { B } from "./deep/b.ts"'
  })
  const [b, d] = ["packages/core/src/deep/b.ts", "packages/core/src/d.ts"]
  expect([status, stderr]).toEqual([1, `${b}: imports form a circle: ${b} > ${d} > ${b}\n`])
})
