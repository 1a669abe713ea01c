import { expect } from "@effect/vitest"
import { Effect } from "effect"
import { vi } from "vitest"
import { attention, attentionBackward, attentionLayout, tunings, viewerTiles } from "../src/internal.ts"
import {
  attend,
  expectSameBits,
  forest,
  operands,
  randomTree,
  reference,
  referenceGradients,
  tree,
  trees,
  visible
} from "./attentionSupport.ts"
import { deviceLayer, download, error, onDevice, plus, range, run, seeded, tolerance, upload } from "./support.ts"

/** An f16 is within 2⁻¹¹ of its value. A result has two such roundings in its scores, and two in its last product. */
const halfTolerance = 4 * 2 ** -11

const grouped = { queries: 6, keyValues: 2, size: 6 }
const mixed = (batch) => run(batch, "mixed")
const scaled = (values, scale) => values.map((row, at) => row.map((value) => value * scale(at)))

const results = async (arena, heads, branches, { dO, k, q, v }) => {
  const { backward, output } = attend(arena, heads, branches, q, k, v)
  const { dK, dQ, dV } = backward(dO)
  return {
    o: await output(),
    dQ: await download(arena, dQ),
    dK: await download(arena, dK),
    dV: await download(arena, dV)
  }
}

const expected = (heads, branches, { dO, k, q, v }) => ({
  o: reference(heads, branches, q, k, v),
  ...referenceGradients(heads, branches, q, k, v, dO)
})

const operandsOf = (heads, branches) => {
  const paths = visible(branches)
  const { dO, q } = operands(heads, paths.length)
  const { k, v } = operands(heads, paths.at(-1).at(-1) + 1)
  return { q, k, v, dO }
}

/** `sizes` says how large each row of a result is, where they differ, so that a small row is judged by its own size. */
const expectNear = async (arena, heads, branches, given = operandsOf(heads, branches), sizes = {}) => {
  const [got, wanted] = [await results(arena, heads, branches, given), expected(heads, branches, given)]
  for (const name in wanted) {
    const level = (values) => scaled(values, (row) => 1 / (sizes[name]?.(row) ?? 1))
    expect(error(level(got[name]), level(wanted[name]))).toBeLessThan(halfTolerance)
  }
}

/** The dispatches that `record` would make. None is run. */
const dispatchesOf = ({ encoder }, record) => {
  using dispatch = vi.spyOn(encoder, "dispatch").mockReturnValue(undefined)
  record()
  return dispatch.mock.calls.map(([kernel, , params, size]) => ({ name: kernel.name, params, ...size }))
}

const qwen = { queries: 16, keyValues: 4, size: 256 }

onDevice({ tuning: tunings.gpu })("mixed attention", (it) => {
  for (const [name, branches] of Object.entries(trees)) {
    it.effect(`attention and its gradients on ${name}`, () => mixed((arena) => expectNear(arena, grouped, branches)))
  }

  // One size for each width to which heads are padded.
  for (const size of [33, 100, 256]) {
    it.effect(`heads of ${size} on a random tree`, () =>
      mixed(async (arena) => {
        const heads = { queries: 4, keyValues: 2, size }
        const branches = randomTree(seeded(size), 3, 32)
        await expectNear(arena, heads, branches)
        await expectSameBits(arena, heads, branches, [visible(branches).length - 1, 0])
      })
    )
  }

  it.effect("wider heads take the f32 kernels", () =>
    mixed(async (arena) => {
      const heads = { queries: 1, keyValues: 1, size: 260 }
      const { k, q, v } = operandsOf(heads, forest)
      const o = await attend(arena, heads, forest, q, k, v).output()
      expect(error(o, reference(heads, forest, q, k, v))).toBeLessThan(tolerance)
    })
  )

  const extremes = {
    "do near 1e-9": { dO: 1e-9 },
    "q near 1e5": { q: 1e5, k: 1e-5 },
    "k near 1e5": { q: 1e-5, k: 1e5 },
    "v near 1e5, and do near 1e-9": { v: 1e5, dO: 1e-9 },
    "v near 1e-9, and do near 1e5": { v: 1e-9, dO: 1e5 },
    "do of zero": { dO: 0 }
  }
  for (const [name, scales] of Object.entries(extremes)) {
    it.effect(`nothing is lost with ${name}`, () =>
      mixed((arena) => {
        const given = operandsOf(grouped, forest)
        for (const operand in scales) given[operand] = scaled(given[operand], () => scales[operand])
        return expectNear(arena, grouped, forest, given)
      })
    )
  }

  // From 1e-9 to 1e5, in steps that fall inside blocks.
  const rising = (row) => 10 ** (2 * Math.floor(row / 13) - 9)
  const falling = (row) => rising(103 - row)
  const uneven = {
    "values that grow along the path": ["v", rising, { o: rising, dQ: rising }],
    "do that grows along the path": ["dO", rising, { dQ: rising }],
    "do that shrinks along the path": ["dO", falling, { dQ: falling, dK: falling, dV: falling }]
  }
  for (const [name, [operand, scale, sizes]] of Object.entries(uneven)) {
    it.effect(`small rows are as exact as large ones, with ${name}`, () =>
      mixed((arena) => {
        const branches = tree([0, 104])
        const given = operandsOf(grouped, branches)
        return expectNear(arena, grouped, branches, { ...given, [operand]: scaled(given[operand], scale) }, sizes)
      })
    )
  }

  it.effect("scores near 1e10 pick the best key, going forward and backward", () =>
    mixed(async (arena) => {
      const branches = tree([0, 40])
      const given = {
        ...operandsOf(grouped, branches),
        q: range(40).map(() => range(36).fill(1e5)),
        k: range(40).map((row) => range(12).fill(1e4 * (row % 2 ? -row : row)))
      }
      const [got, wanted] = [await results(arena, grouped, branches, given), expected(grouped, branches, given)]
      expect(error(got.o, wanted.o)).toBeLessThan(halfTolerance)
      expect(error(got.dV, wanted.dV)).toBeLessThan(halfTolerance)
    })
  )

  it.effect("gradients are added to those that the keys already have", () =>
    mixed(async (arena) => {
      const given = operandsOf(grouped, forest)
      const [q, k, v, dO] = ["q", "k", "v", "dO"].map((name) => upload(arena, given[name]))
      const layout = attentionLayout(arena, grouped, forest)
      const into = { dK: arena.clone(k), dV: arena.clone(v) }
      attentionBackward(arena, layout, viewerTiles(arena, layout), attention(arena, layout, q, k, v), dO, into)
      const { dK, dV } = await results(arena, grouped, forest, given)
      expect(error(await download(arena, into.dK), plus(dK, given.k))).toBeLessThan(tolerance)
      expect(error(await download(arena, into.dV), plus(dV, given.v))).toBeLessThan(tolerance)
    })
  )

  it.effect("any cut of a prefill, from a scattered cache, gives the bits of the whole pass", () =>
    mixed(async (arena) => {
      const branches = tree([0, 104], [45, 9])
      const paths = visible(branches)
      const { k, q, v: level } = operandsOf(grouped, branches)
      // Later values are far larger, so a scale that looked ahead, or at another row, would show.
      const v = scaled(level, rising)
      const whole = await attend(arena, grouped, branches, q, k, v).output()

      const cache = (rows) => rows.toReversed().flatMap((row) => [row, row.map(() => Number.NaN)])
      const slot = (row) => 2 * (paths.length - 1 - row)
      const pieces = [[38], [0], range(31, 8), [64], range(40, 63), [112], range(3, 104)]
      const cut = pieces.map((rows) => ({ path: paths[rows.at(-1)].map(slot), rows: rows.length }))
      const pick = (values) => pieces.flat().map((row) => values[row])
      expect(await attend(arena, grouped, cut, pick(q), cache(k), cache(v)).output()).toEqual(pick(whole))
    })
  )

  const narrow = { queries: 2, keyValues: 1, size: 6 }
  // The second branch leaves in mid-block, and tiles lie across the ends of blocks and of segments.
  const long = tree([0, 1030], [475, 70])

  it.effect("paths across the ends of segments give the reference, and the same bits decoded or whole", () =>
    mixed(async (arena) => {
      await expectSameBits(arena, narrow, long, [0, 31, 32, 511, 512, 1023, 1024, 1029, 1030, 1066, 1067, 1099])
      await expectNear(arena, narrow, [{ path: range(1030), rows: 20 }])
    })
  )

  it.effect("neither the f32 family nor the size of a submission changes a bit", () =>
    Effect.gen(function* () {
      // More than 32 tiles of each kind, which is the least that is ever cut.
      const branches = tree(...range(36).map(() => [0, 30]))
      const batch = mixed((arena) => results(arena, narrow, branches, operandsOf(narrow, branches)))
      const other = deviceLayer({
        tuning: { ...tunings.gpu, attentionFamily: "registers" },
        limits: { submissionWork: 1 }
      })
      expect(yield* Effect.provide(batch, other)).toEqual(yield* batch)
    })
  )

  it.effect("decoding Qwen3.5-4B takes two dispatches, which stay the same within a segment", () =>
    mixed((arena) => {
      const [q, cache] = [arena.empty(8, 4096), arena.empty(5120, 1024)]
      const decode = (length) => {
        const layout = attentionLayout(
          arena,
          qwen,
          range(8).map(() => ({ path: range(length), rows: 1 }))
        )
        return dispatchesOf(arena.device, () => attention(arena, layout, q, cache, cache))
      }
      expect(decode(5000).map(({ groups }) => groups)).toEqual([320, 32])
      expect(decode(4609)).toEqual(decode(5120))
    })
  )

  it.effect("the backward pass of 4,096 rows of Qwen3.5-4B takes under twenty dispatches", () =>
    mixed((arena) => {
      const [q, k] = [arena.empty(4096, 4096), arena.empty(8192, 1024)]
      const layout = attentionLayout(arena, qwen, [{ path: range(8192), rows: 4096 }])
      const attended = { q, k, v: k, o: q, logSums: arena.empty(4096, 16) }
      const backward = () => attentionBackward(arena, layout, viewerTiles(arena, layout), attended, q, { dK: k, dV: k })
      expect(dispatchesOf(arena.device, backward).length).toBeLessThan(20)
    })
  )
})
