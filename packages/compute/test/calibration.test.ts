/** Calibration and pins on a device. Which variant wins depends on measured times, so no test says. */
import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Logger, Record } from "effect"
import { Gpu } from "effect-grpo"
import { Dawn } from "effect-grpo/compute"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { newPath } from "../../../test/support/cli.ts"
import { calibrate, fastestPrecision } from "../src/calibration/calibrate.ts"
import { kinds, operations, tuningWith } from "../src/calibration/candidates.ts"
import { gpuSizes } from "../src/calibration/trials.ts"
import { connect } from "../src/device/connect.ts"
import { currentDevice, open, tunings } from "../src/internal.ts"

// Lavapipe has matrices only with 256-bit vectors.
process.env.LP_NATIVE_VECTOR_WIDTH ??= "256"

const sizes = {
  matmul: { rows: 9, inputs: 24, outputs: 40 },
  attention: { rows: 9, heads: { queries: 2, keyValues: 1, size: 8 } },
  delta: { runs: 2, runRows: 5, heads: { keys: 1, values: 2, keySize: 8, valueSize: 8 } }
}
const trialTile = (tuning) => tuning.matmul(gpuSizes.matmul.rows, gpuSizes.matmul.outputs)
/** Tiles differ only for a large product, so here a tiny one takes that tile. */
const gpu = {
  ...kinds.gpu,
  candidates: {
    ...kinds.gpu.candidates,
    matmul: Record.map(kinds.gpu.candidates.matmul, (_, matmul) => ({
      matmul: () => trialTile(tuningWith(kinds.gpu, { matmul }))
    }))
  }
}
const scratch = Effect.map(connect(), ({ deviceWith }) => deviceWith)
const untimed = Effect.die("A device was opened for timing.")
const calibration = (kind, more = {}) => ({ kind, sizes, identity: "a", folder: newPath("cache"), scratch, ...more })
const choices = ({ folder }) =>
  Object.fromEntries(
    readdirSync(folder).map((name) => [name.split("-")[0], JSON.parse(readFileSync(join(folder, name), "utf8"))])
  )

it.live("every candidate for a real GPU runs and agrees, and the choice is then cached", () =>
  Effect.gen(function* () {
    const cold = calibration(gpu)
    const variants = yield* calibrate(cold, {})
    for (const operation of operations) {
      const { leftOut, milliseconds, variant } = choices(cold)[operation]
      expect(leftOut).toEqual({})
      expect(Object.keys(milliseconds)).toEqual(Object.keys(kinds.gpu.candidates[operation]))
      expect(variant).toBe(variants[operation])
    }

    const warm = { ...cold, scratch: untimed }
    expect(yield* calibrate(warm, {})).toEqual(variants)
    expect(yield* calibrate(warm, { delta: "registers" })).toEqual({ ...variants, delta: "registers" })
    expect(yield* calibrate(warm, { delta: "shared" })).toEqual({ ...variants, delta: "shared" })

    const retiled = {
      ...gpu,
      candidates: { ...gpu.candidates, matmul: { ...gpu.candidates.matmul, "shared-64x64": {} } }
    }
    for (const change of [{ identity: "b" }, { kind: retiled }]) {
      expect(yield* Effect.flip(calibrate({ ...cold, ...change, scratch: Effect.fail("missed") }, {}))).toBe("missed")
    }
  })
)

it.live("a variant that the device refuses is left out, with a warning", () =>
  Effect.gen(function* () {
    const oversized = { matmul: () => ({ family: "registers", rows: 1, across: 2 ** 16, down: 1 }) }
    const candidates = { ...kinds.software.candidates, matmul: { oversized, sound: {} } }
    const lines = []
    const logger = Logger.layer([Logger.make(({ message }) => lines.push(String(message)))])
    const variants = yield* Effect.provide(calibrate(calibration({ ...kinds.software, candidates }), {}), logger)
    expect(variants.matmul).toBe("sound")
    expect(lines).toEqual([expect.stringMatching(/^The matmul variant "oversized" failed its trial\. .*refused.*$/)])
  })
)

/** Its kernels never run, so whatever it is asked for reads back as zeros. */
const idle = (isIdle = () => true) =>
  Effect.map(scratch, (deviceWith) => (tuning) => {
    const device = deviceWith(tuning)
    const read = device.read.bind(device)
    device.read = async (tensor) => (await read(tensor)).map((value) => (isIdle(device) ? 0 : value))
    return device
  })

it.live.each(operations)(
  "a device that gives zeros for every %s variant is refused, and nothing is cached",
  (operation) =>
    Effect.gen(function* () {
      const given = calibration(gpu, { scratch: idle() })
      const pins = { matmul: "shared-128x128", attention: "shared", delta: "shared", [operation]: undefined }
      const { message, reason } = yield* Effect.flip(calibrate(given, pins))
      expect([reason, existsSync(given.folder)]).toEqual(["Internal", false])
      expect(message).toMatch(new RegExp(`^No ${operation} variant works.*computed on the host`))
    })
)

it.live("mixed precision is timed if it is right, and is never taken if it is wrong", () =>
  Effect.gen(function* () {
    const right = calibration(gpu)
    const chosen = yield* fastestPrecision(right, tunings.gpu)
    expect(choices(right).precision).toMatchObject({ variant: chosen, milliseconds: { f32: {}, mixed: {} } })
    expect(yield* fastestPrecision({ ...right, scratch: untimed }, tunings.gpu)).toBe(chosen)

    const wrong = calibration(gpu, { scratch: idle(({ precision }) => precision === "mixed") })
    expect(yield* Effect.provide(fastestPrecision(wrong, tunings.gpu), Logger.layer([]))).toBe("f32")
    expect(Object.keys(choices(wrong).precision.leftOut)).toEqual(["mixed"])
  })
)

it.live("an operation that is pinned, or has one candidate, is neither timed nor cached", () =>
  Effect.gen(function* () {
    for (const kind of [kinds.software, kinds.softwareWide]) {
      const given = calibration(kind, { scratch: untimed })
      const [matmul] = Object.keys(kind.candidates.matmul).toReversed()
      expect(yield* calibrate(given, { matmul })).toEqual({ matmul, attention: "registers", delta: "registers" })
      expect(existsSync(given.folder)).toBe(false)
    }
  })
)

it.for(Object.keys(kinds))("the %s candidates are what their names say, and their tiles differ", (name) => {
  const kind = kinds[name]
  const each = (operation, read) =>
    Object.keys(kind.candidates[operation]).map((variant) => read(tuningWith(kind, { [operation]: variant })))
  expect(each("attention", (tuning) => tuning.attentionFamily)).toEqual(Object.keys(kind.candidates.attention))
  expect(each("delta", (tuning) => tuning.deltaFamily)).toEqual(Object.keys(kind.candidates.delta))
  const tiles = each("matmul", (tuning) => JSON.stringify([trialTile(tuning), tuning.usesTextures]))
  expect(new Set(tiles).size).toBe(tiles.length)
})

it.live("a given tuning is used as it is", () =>
  Effect.gen(function* () {
    const { handle, info } = yield* open({ tuning: tunings.gpu, pins: { matmul: "unheard of" } })
    expect(handle.tuning).toBe(tunings.gpu)
    expect(info.variants).toEqual({ matmul: "custom", attention: "shared", delta: "shared" })
  })
)

const opened = (variable, variants) =>
  Effect.all({ device: currentDevice, gpu: Gpu }).pipe(
    Effect.provide(Dawn.layerWith({ variants })),
    Effect.provide([
      Logger.layer([]),
      ConfigProvider.layer(ConfigProvider.fromUnknown({ EFFECT_GRPO_VARIANTS: variable }))
    ])
  )

it.live("the variable pins a variant, and the option takes precedence", () =>
  Effect.gen(function* () {
    const { info } = (yield* opened("")).gpu
    const kind = Object.values(kinds).find(({ tuning }) => tuning.name === info.kernels)
    const [first, second] = Object.keys(kind.candidates.matmul)
    for (const [variable, variants, matmul] of [
      [`matmul=${first}`, undefined, first],
      [` matmul = ${second}, delta=registers,`, { matmul: undefined }, second],
      [`matmul=${first}`, { matmul: second }, second]
    ]) {
      const { device, gpu } = yield* opened(variable, variants)
      expect(gpu.info.variants.matmul).toBe(matmul)
      expect(device.tuning.matmul).toBe(tuningWith(kind, { matmul }).matmul)
    }
  })
)

it.live.each([
  ["attention=flash", undefined, /no attention variant "flash"/, /one of: (shared, )?registers\.$/],
  ["", { delta: "toString" }, /no delta variant "toString"/, /one of: (shared, )?registers\.$/],
  ["softmax=shared", undefined, /"softmax" is not an operation/, /one of: matmul, attention, delta\.$/],
  ["registers", undefined, /EFFECT_GRPO_VARIANTS holds "registers"/, /matmul, attention, delta/]
])("a bad pin says what is valid: %s", ([variable, variants, message, remedy]) =>
  Effect.gen(function* () {
    expect(yield* Effect.flip(opened(variable, variants))).toMatchObject({
      _tag: "InputError",
      message: expect.stringMatching(message),
      remedy: expect.stringMatching(remedy)
    })
  })
)
