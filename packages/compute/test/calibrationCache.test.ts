import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { newPath } from "../../../test/support/cli.ts"
import { cached } from "../src/calibration/cache.ts"

const names = ["a", "b", "c", "d"]
const newEntry = () => ({ folder: newPath("calibration"), label: "matmul", key: { driver: 1 }, names })
const choice = (variant) => Effect.succeed({ variant, milliseconds: {}, leftOut: {} })
const never = Effect.die("It was measured again.")
const onlyFile = ({ folder }) => {
  expect(readdirSync(folder)).toHaveLength(1)
  return join(folder, readdirSync(folder)[0])
}

it.live("a choice is kept for its key alone", () =>
  Effect.gen(function* () {
    const entry = newEntry()
    expect(yield* cached(entry, choice("b"))).toBe("b")
    expect(JSON.parse(readFileSync(onlyFile(entry), "utf8"))).toMatchObject({ variant: "b", key: entry.key })
    expect(yield* cached({ ...entry, key: { driver: 2 } }, choice("c"))).toBe("c")
    expect(yield* cached(entry, never)).toBe("b")
  })
)

const damages = {
  "is empty": (path) => writeFileSync(path, ""),
  "is cut short": (path) => writeFileSync(path, '{"variant": "b'),
  "has another shape": (path) => writeFileSync(path, "null"),
  "names no candidate": (path) => writeFileSync(path, '{"variant": "z"}'),
  "cannot be read": (path) => (rmSync(path), mkdirSync(path))
}

it.live.each(Object.keys(damages))("a file that %s is measured again, once", (damage) =>
  Effect.gen(function* () {
    const entry = newEntry()
    yield* cached(entry, choice("b"))
    damages[damage](onlyFile(entry))
    expect(yield* cached(entry, choice("c"))).toBe("c")
    expect(yield* cached(entry, never)).toBe("c")
  })
)

it.live("a read-only folder is read, and is no error", () =>
  Effect.gen(function* () {
    const entry = newEntry()
    yield* cached(entry, choice("b"))
    chmodSync(entry.folder, 0o555)
    yield* Effect.addFinalizer(() => Effect.sync(() => chmodSync(entry.folder, 0o755)))
    expect(yield* cached(entry, never)).toBe("b")
    expect(yield* cached({ ...entry, key: 2 }, choice("c"))).toBe("c")
  })
)

// Unlike a folder's mode, this also stops root.
it.live("a folder that cannot be made is no error", () =>
  Effect.gen(function* () {
    const entry = newEntry()
    writeFileSync(entry.folder, "")
    expect(yield* cached(entry, choice("b"))).toBe("b")
    expect(yield* cached(entry, choice("c"))).toBe("c")
  })
)

/** Each process misses the cache, says so, and gives its own choice when its input ends. */
const writer = `
  import { Effect } from "effect"
  import { text } from "node:stream/consumers"
  import { cached } from "../src/calibration/cache.ts"
  const decide = Effect.promise(async () => {
    process.stderr.write("missed")
    return { variant: await text(process.stdin), milliseconds: {}, leftOut: {} }
  })
  process.stdout.write(await Effect.runPromise(cached(JSON.parse(process.argv[1]), decide)))`

it.for([false, true])("processes that measure at once all take one choice (after damage: %s)", async (damaged) => {
  const entry = newEntry()
  if (damaged) {
    await Effect.runPromise(cached(entry, choice("a")))
    writeFileSync(onlyFile(entry), "")
  }
  const children = names.map(() =>
    spawn(process.execPath, ["--input-type=module", "--eval", writer, JSON.stringify(entry)], {
      cwd: import.meta.dirname,
      timeout: 60_000
    })
  )
  await Promise.all(children.map((child) => once(child.stderr, "data")))
  children.forEach((child, at) => child.stdin.end(names[at]))
  const chosen = await Promise.all(children.map((child) => text(child.stdout)))

  expect(new Set(chosen)).toEqual(new Set([await Effect.runPromise(cached(entry, never))]))
  expect(readdirSync(entry.folder)).toHaveLength(damaged ? 2 : 1)
})
