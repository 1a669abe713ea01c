/** Devices for tests, and the measures by which a kernel is compared with float64. A matrix is an array of rows. */
import { layer } from "@effect/vitest"
import { Effect, Layer } from "effect"
import { Gpu, type Precision } from "effect-grpo"
import { type Random, seeded } from "../../../test/support/random.ts"
import { packBlocks, unpackNf4 } from "../../model/src/checkpoint/quantize.ts"
import { Usage } from "../src/device/usage.ts"
import {
  type Arena,
  columns,
  currentDevice,
  type Device,
  loraInput,
  matmul,
  open,
  type Overrides,
  type Tensor,
  tunings,
  unchanged,
  uploadWeight,
  type WeightType
} from "../src/internal.ts"

// The textured kernels are shaped for 256-bit vectors, so a CPU with wider ones tests them at that width too.
process.env.LP_NATIVE_VECTOR_WIDTH ??= "256"

export { seeded }
export type Matrix = ReadonlyArray<ReadonlyArray<number>>

/** About a hundred roundings of f32, as a share of a result's largest value. */
export const tolerance = 1e-5

/** Every buffer starts as NaN, so that no kernel passes on the zeros or the earlier result that it finds there. */
const poison = (device: Device) => {
  const nans = new Float32Array(2 ** 20).fill(Number.NaN)
  const source = device.gpu.createBuffer({ size: nans.byteLength, usage: Usage.storage })
  device.gpu.queue.writeBuffer(source, 0, nans)
  const take = device.pool.take.bind(device.pool)
  device.pool.take = (bytes) => {
    const buffer = take(bytes)
    device.encoder.transfer((commands) =>
      commands.copyBufferToBuffer(source, 0, buffer, 0, Math.min(buffer.size, source.size))
    )
    return buffer
  }
}

/** The alignment is the coarsest that WebGPU allows, so that every device cuts the same windows. */
export const deviceLayer = ({ limits, ...overrides }: Overrides = {}) =>
  Layer.effect(
    Gpu,
    Effect.tap(open({ ...overrides, limits: { offsetAlignment: 256, ...limits } }), (gpu) =>
      Effect.map(Effect.provideService(currentDevice, Gpu, gpu), poison)
    )
  )

/** A suite that shares one device, and so its compiled kernels. */
export const onDevice = (overrides?: Overrides) => layer(deviceLayer(overrides), { excludeTestServices: true })

export const bothTunings = [tunings.software, tunings.gpu]

export const run = <A>(batch: (arena: Arena) => A | Promise<A>, precision?: Precision) =>
  Effect.flatMap(currentDevice, (device) => device.run(batch, precision))

export const range = (count: number, first = 0) => Array.from({ length: count }, (_, index) => first + index)
export const sum = (values: ReadonlyArray<number>) => values.reduce((total, value) => total + value, 0)
export const dot = (a: ReadonlyArray<number>, b: ReadonlyArray<number>) =>
  a.reduce((total, value, at) => total + value * b[at]!, 0)

export const inRows = (values: ArrayLike<number>, cols: number): Matrix =>
  range(values.length / cols).map((row) => range(cols, row * cols).map((at) => values[at]!))
export const matrix = (random: Random, rows: number, cols: number, scale = 1) =>
  inRows(random.floats(rows * cols, scale), cols)
export const flat = (values: Matrix) => Float32Array.from(values.flat())
export const transpose = (values: Matrix) => values[0]!.map((_, col) => values.map((row) => row[col]!))
export const plus = (a: Matrix, b: Matrix, scale = 1) =>
  a.map((row, i) => row.map((value, j) => value + scale * b[i]![j]!))
export const inner = (a: Matrix, b: Matrix) => sum(a.map((row, i) => dot(row, b[i]!)))

/** Matrices side by side, and the reverse. */
export const beside = (...parts: ReadonlyArray<Matrix>) =>
  parts[0]!.map((_, row) => parts.flatMap((part) => part[row]!))
export const apart = (values: Matrix, ...widths: ReadonlyArray<number>) =>
  widths.map((_, at) => values.map((row) => row.slice(sum(widths.slice(0, at)), sum(widths.slice(0, at + 1)))))

/** x·Wᵀ. */
export const product = (x: Matrix, w: Matrix) => x.map((row) => w.map((weights) => dot(row, weights)))

export const loraReference = (x: Matrix, w: Matrix, a: Matrix, b: Matrix, scale: number) =>
  plus(product(x, w), product(product(x, a), b), scale)

export const rmsNormReference = (x: Matrix, [weight]: Matrix, epsilon: number) =>
  x.map((row) => {
    const root = Math.sqrt(dot(row, row) / row.length + epsilon)
    return row.map((value, col) => (weight![col]! * value) / root)
  })

export const logSoftmaxReference = (logits: ReadonlyArray<number>, temperature = 1) => {
  const highest = logits.reduce((a, b) => Math.max(a, b))
  const logSum = Math.log(sum(logits.map((logit) => Math.exp((logit - highest) / temperature))))
  return logits.map((logit) => (logit - highest) / temperature - logSum)
}

export const upload = (arena: Arena, values: Matrix) => arena.upload(flat(values), values[0]!.length)
export const download = async (arena: Arena, tensor: Tensor) => inRows(await arena.device.read(tensor), tensor.cols)

/** A whole projection with LoRA, of a tensor as it is. `input` is what the backward pass takes. */
export const loraForward = (arena: Arena, x: Tensor, weight, lora, extras = {}) => {
  const input = loraInput(arena, arena, unchanged(columns(x)), lora)
  return { input, y: matmul(arena, x, weight, { ...input, ...extras }) }
}

/** Each format's stored form of some numbers, and the values that the stored form has. */
const formats = {
  BF16: (values: Float32Array) => {
    const stored = Uint16Array.from(new Uint32Array(values.buffer), (bits) => bits >>> 16)
    return { stored, values: new Float32Array(Uint32Array.from(stored, (bits) => bits << 16).buffer) }
  },
  F16: (values: Float32Array) => ({ stored: Float16Array.from(values), values: Float16Array.from(values) }),
  F32: (values: Float32Array) => ({ stored: values, values }),
  Q8: (values: Float32Array) => {
    const stored = packBlocks("Q8", values)
    const view = new DataView(stored.buffer)
    return {
      stored,
      values: values.map(
        (_, at) => view.getFloat16(34 * (at >> 5), true) * view.getInt8(34 * (at >> 5) + 2 + (at % 32))
      )
    }
  },
  NF4: (values: Float32Array) => ({ stored: packBlocks("NF4", values), values: unpackNf4(packBlocks("NF4", values)) })
}

export const randomWeight = (arena: Arena, random: Random, rows: number, cols: number, dtype: WeightType) => {
  const { stored, values } = formats[dtype](random.floats(rows * cols))
  return { stored, w: inRows(values, cols), weight: uploadWeight(arena.device, cols, dtype, stored) }
}

const largest = (values: ReadonlyArray<number>) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0)

/** The largest difference, as a share of the largest expected value. NaN if a value is NaN or the shapes differ. */
export const error = (actual: Matrix, expected: Matrix) => {
  if (actual.length !== expected.length || actual.some((row, i) => row.length !== expected[i]!.length)) return NaN
  return largest(plus(actual, expected, -1).map(largest)) / (largest(expected.map(largest)) || 1)
}

/**
 * Compares a gradient with central differences of `f` at `x`, along eight seeded directions that each move every
 * element. A gradient that should vanish is measured against `floor`.
 */
export const gradientError = (gradient: Matrix, f: (x: Matrix) => number, x: Matrix, floor = 0) => {
  const random = seeded(x.length)
  const step = 1e-5
  const directions = range(8).map(() => matrix(random, x.length, x[0]!.length))
  const derivatives = directions.map((along) => (f(plus(x, along, step)) - f(plus(x, along, -step))) / (2 * step))
  const differences = directions.map((along, at) => inner(gradient, along) - derivatives[at]!)
  return largest(differences) / Math.max(largest(derivatives), floor)
}
