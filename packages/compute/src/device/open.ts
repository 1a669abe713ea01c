import { type ComputeError, Gpu, type InputError, type KernelVariants, type Precision } from "@effect-grpo/core"
import { Effect, type Scope } from "effect"
import { join } from "node:path"
import { calibrate, fastestPrecision } from "../calibration/calibrate.ts"
import { defaultVariants, kinds, tuningWith } from "../calibration/candidates.ts"
import { checkPins, type Pins } from "../calibration/pins.ts"
import { gpuSizes, softwareSizes } from "../calibration/trials.ts"
import type { Kernel } from "../Kernel.ts"
import { timeMatmul } from "../timing.ts"
import { type AdapterRequest, noDevice } from "./adapter.ts"
import { connect } from "./connect.ts"
import { Device } from "./Device.ts"
import { limitHeapGrowth } from "./heap.ts"
import { cacheHome } from "./home.ts"
import { type Limits, submissionWorkAt } from "./plan.ts"
import type { Tuning } from "./tuning.ts"

/** Tests lower the limits to reach the splitting code, and run every tuning on whichever device they have. */
export interface Overrides extends AdapterRequest {
  readonly limits?: Partial<Limits>
  /** Used as it is, without calibration or pins. */
  readonly tuning?: Tuning
  readonly pins?: Pins
}

const loopLength = 70_000

/** Older Mesa ends a shader's loops after 65,535 iterations without a word, which would corrupt every long sum. */
const longLoop: Kernel = {
  name: "long loop",
  lanes: 1,
  params: { count: "u32" },
  bindings: { total: "write f32" },
  main: /* wgsl */ `
    var sum = 0.0;
    for (var i = 0u; i < p.count; i++) { sum += 1.0; }
    total[0] = sum;`
}

const checkLoops = (device: Device, name: string): Effect.Effect<void, ComputeError> =>
  device.run(async (arena) => {
    const total = arena.empty(1, 1)
    device.dispatch(longLoop, { split: { total }, params: { count: loopLength }, groups: () => 1 })
    const [count] = await device.read(total)
    if (count !== loopLength) throw noDevice(`The driver "${name}" is too old: it ends long loops early.`)
  })

interface Choice {
  readonly tuning: Tuning
  readonly variants: KernelVariants
  /** On a real GPU. */
  readonly precision?: Effect.Effect<Precision, ComputeError>
}

const given = (tuning: Tuning): Choice => ({
  tuning,
  variants: { matmul: "custom", attention: tuning.attentionFamily, delta: tuning.deltaFamily }
})

const calibrated = Effect.fnUntraced(function* (
  info: GPUAdapterInfo,
  { pins = {}, ...request }: Overrides
): Effect.fn.Return<Choice, ComputeError | InputError> {
  // On a software driver, a subgroup is one vector.
  const { architecture, description, device, isFallbackAdapter, subgroupMinSize = 0, vendor } = info
  if (isFallbackAdapter && request.kernels === "gpu") {
    // Timing a GPU's variants on a CPU would take minutes, and say nothing.
    const variants = { ...defaultVariants(kinds.gpu), ...(yield* checkPins(kinds.gpu, pins)) }
    return { tuning: tuningWith(kinds.gpu, variants), variants }
  }
  const kind = isFallbackAdapter ? (subgroupMinSize >= 16 ? kinds.softwareWide : kinds.software) : kinds.gpu
  const calibration = {
    kind,
    sizes: isFallbackAdapter ? softwareSizes : gpuSizes,
    identity: { vendor, architecture, name: device, driver: description, subgroupMinSize },
    folder: join(cacheHome(), "calibration"),
    scratch: Effect.map(connect(request), ({ deviceWith }) => deviceWith)
  }
  const variants = yield* calibrate(calibration, pins)
  const tuning = tuningWith(kind, variants)
  return { tuning, variants, ...(!isFallbackAdapter && { precision: fastestPrecision(calibration, tuning) }) }
})

export const open = Effect.fnUntraced(function* (
  overrides: Overrides = {}
): Effect.fn.Return<Gpu["Service"], ComputeError | InputError, Scope.Scope> {
  const { deviceWith, info } = yield* connect(overrides)
  limitHeapGrowth()
  const { precision, tuning, variants } = overrides.tuning
    ? given(overrides.tuning)
    : yield* calibrated(info, overrides)
  const device = deviceWith(tuning, overrides.limits)
  if (device.software) yield* checkLoops(device, info.description)
  else if (overrides.limits?.submissionWork === undefined) {
    const rate = yield* timeMatmul(device, { rows: 2048, inputs: 1024, outputs: 1024, backward: false })
    device.limits.submissionWork = submissionWorkAt(rate)
  }
  if (precision && device.features.matrices) device.fastestPrecision = precision
  return {
    info: {
      name: info.device,
      driver: info.description,
      software: device.software,
      kernels: tuning.name,
      variants,
      maxBindingBytes: device.limits.bindingBytes,
      maxBufferBytes: device.limits.bufferBytes
    },
    handle: device
  }
})

/** The device behind the `Gpu` service. */
export const currentDevice: Effect.Effect<Device, ComputeError, Gpu> = Gpu.use(({ handle, info }) =>
  handle instanceof Device ? Effect.succeed(handle) : Effect.fail(noDevice(`"${info.name}" cannot run kernels.`))
)
