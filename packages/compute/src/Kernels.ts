/** LoRA and group advantages over ordinary arrays, for programs that want only those. */
import { type ComputeError, type Gpu, InputError, type RewardScaling } from "@effect-grpo/core"
import { Effect } from "effect"
import type { Arena } from "./device/Device.ts"
import { currentDevice } from "./device/open.ts"
import { unchanged } from "./ops/activation.ts"
import { groupAdvantagesOn } from "./ops/advantages.ts"
import * as lora from "./ops/lora/lora.ts"
import { matmul } from "./ops/matmul/matmul.ts"
import { columns } from "./Tensor.ts"
import { destroyParts, uploadWeight, type Weight } from "./Weight.ts"

/** Every matrix is row-major. */
export interface LoraInput {
  readonly inFeatures: number
  readonly outFeatures: number
  readonly rank: number
  readonly alpha: number
  /** [rows][inFeatures] */
  readonly x: Float32Array
  /** The frozen [outFeatures][inFeatures]. */
  readonly weight: Float32Array
  /** [rank][inFeatures] */
  readonly a: Float32Array
  /** [outFeatures][rank] */
  readonly b: Float32Array
}

/** Each has the shape of `x`, `a` or `b`. */
export interface LoraGradients {
  readonly dx: Float32Array
  readonly da: Float32Array
  readonly db: Float32Array
}

const shapeProblem = (input: LoraInput & { readonly dy?: Float32Array }): string | undefined => {
  const { alpha, inFeatures, outFeatures, rank, x } = input
  for (const [name, size] of Object.entries({ inFeatures, outFeatures, rank })) {
    if (!Number.isInteger(size) || size < 1) return `${name} is ${size}, and must be a positive integer.`
  }
  if (!Number.isFinite(alpha)) return `alpha is ${alpha}, and must be finite.`
  if (x.length % inFeatures !== 0)
    return `x has ${x.length} values, which is not a whole number of rows of ${inFeatures}.`
  const shapes = [
    ["weight", outFeatures, inFeatures],
    ["a", rank, inFeatures],
    ["b", outFeatures, rank],
    ["dy", x.length / inFeatures, outFeatures]
  ] as const
  for (const [name, rows, cols] of shapes) {
    const length = input[name]?.length ?? rows * cols
    if (length !== rows * cols) return `${name} has ${length} values, and must have ${rows} × ${cols}.`
  }
  return undefined
}

const withOperands = Effect.fnUntraced(function* <A>(
  input: LoraInput,
  use: (arena: Arena, x: lora.Input, weight: Weight, factors: lora.Lora) => Promise<A>
): Effect.fn.Return<A, ComputeError | InputError, Gpu> {
  const message = shapeProblem(input)
  if (message) return yield* new InputError({ message, remedy: "Pass row-major matrices of the stated sizes." })
  const { a, alpha, b, inFeatures, rank, x } = input
  const spans = [{ first: 0, cols: input.outFeatures }]
  const device = yield* currentDevice
  return yield* device.run(async (arena) => {
    const weight = uploadWeight(device, inFeatures, "F32", input.weight)
    try {
      const factors = { a: arena.upload(a, inFeatures), b: arena.upload(b, rank), scale: alpha / rank, spans }
      const values = unchanged(columns(arena.upload(x, inFeatures)))
      return await use(arena, lora.loraInput(arena, arena, values, factors), weight, factors)
    } finally {
      destroyParts(device, weight.parts)
    }
  })
})

/** y = x·Wᵀ + (alpha / rank)·x·Aᵀ·Bᵀ, as [rows][outFeatures]. */
export const loraForward = (input: LoraInput): Effect.Effect<Float32Array, ComputeError | InputError, Gpu> =>
  withOperands(input, (arena, { x, ...extras }, weight) => arena.device.read(matmul(arena, x, weight, extras)))

/** The gradients of `loraForward`'s inputs, given that of its output. The weight is frozen, so it has none. */
export const loraBackward = (
  input: LoraInput & { readonly dy: Float32Array }
): Effect.Effect<LoraGradients, ComputeError | InputError, Gpu> =>
  withOperands(input, async (arena, x, weight, factors) => {
    const { device } = arena
    const gradient = { a: arena.zeros(input.rank, input.inFeatures), b: arena.zeros(input.outFeatures, input.rank) }
    const dx = lora.loraBackward(arena, x, weight, factors, arena.upload(input.dy, input.outFeatures), gradient)
    return { dx: await device.read(dx), da: await device.read(gradient.a), db: await device.read(gradient.b) }
  })

/** GRPO's advantages, as TRL computes them, for one array of rewards per group. A null is left out, and gets 0. */
export const groupAdvantages = (
  rewards: ReadonlyArray<ArrayLike<number | null>>,
  scaling: RewardScaling = "group"
): Effect.Effect<ReadonlyArray<ReadonlyArray<number>>, ComputeError | InputError, Gpu> =>
  Effect.flatMap(currentDevice, (device) =>
    groupAdvantagesOn(
      device,
      rewards.map((group) => Array.from(group)),
      scaling
    )
  )
