/** What kernels may use of a device beyond core WebGPU. */
import type { Tuning } from "./tuning.ts"

/** A subgroup's product of an [m][k] and a [k][n] matrix of f16, summed in f32. */
export interface Matrices {
  readonly m: number
  readonly n: number
  readonly k: number
  /** The lanes of a subgroup. */
  readonly lanes: number
  /** The device has several sizes of subgroup, so a kernel must ask for this one. */
  readonly pinned: boolean
}

export interface Features {
  /** So many neighbouring lanes can always exchange values. 1 without subgroups. */
  readonly subgroupLanes: number
  /** Undefined where the device cannot compute in `mixed` precision. */
  readonly matrices: Matrices | undefined
}

/** Of workgroup memory, for the kernels that use matrices. All others keep within WebGPU's default, which is half. */
export const matrixWorkgroupBytes = 2 ** 15

interface MatrixConfig extends Readonly<Record<"K" | "M" | "N", number>> {
  readonly componentType: string
  readonly resultComponentType: string
}

/** What `featuresOf` reads of an adapter. */
export interface Offer {
  readonly features: Pick<ReadonlySet<string>, "has">
  readonly limits: Pick<GPUSupportedLimits, "maxComputeWorkgroupStorageSize">
  readonly info: Pick<GPUAdapterInfo, "isFallbackAdapter" | "subgroupMaxSize" | "subgroupMinSize"> & {
    readonly subgroupMatrixConfigs?: Iterable<MatrixConfig>
  }
}

const matrixFeatures = ["shader-f16", "subgroups", "chromium-experimental-subgroup-matrix"]

const matricesOf = ({ features, info, limits }: Offer): Matrices | undefined => {
  const { isFallbackAdapter, subgroupMaxSize: most = 0, subgroupMinSize: least = 0 } = info
  if (!matrixFeatures.every((feature) => features.has(feature))) return undefined
  if (limits.maxComputeWorkgroupStorageSize < matrixWorkgroupBytes) return undefined
  // Lavapipe crashes on a matrix unless its vectors have 256 bits.
  if (isFallbackAdapter && most !== 8) return undefined
  const pinned = least !== most
  const lanes = Math.min(32, most)
  if (lanes < least || (pinned && !features.has("subgroup-size-control"))) return undefined
  const [best] = Array.from(info.subgroupMatrixConfigs ?? [])
    .filter(({ componentType, resultComponentType }) => componentType === "f16" && resultComponentType === "f32")
    .filter(({ K, M, N }) => [K, M, N].every((side) => side === 8 || side === 16))
    .sort((a, b) => b.M * b.N * b.K - a.M * a.N * a.K)
  return best && { m: best.M, n: best.N, k: best.K, lanes, pinned }
}

export const featuresOf = (offer: Offer): Features => ({
  subgroupLanes: offer.features.has("subgroups") ? (offer.info.subgroupMinSize ?? 1) : 1,
  matrices: matricesOf(offer)
})

/** Undefined where the device can compute in `mixed` precision. */
export const whyNotMixed = ({
  features,
  tuning
}: {
  readonly features: Features
  readonly tuning: Tuning
}): string | undefined => {
  if (tuning.name !== "gpu") return "a software driver has it only for testing, with EFFECT_GRPO_KERNELS=gpu"
  return features.matrices ? undefined : "this device offers no subgroup matrices that multiply f16 and sum in f32"
}

/** The names to ask the adapter for. */
export const featureNames = ({ matrices, subgroupLanes }: Features): ReadonlyArray<string> => [
  ...(matrices ? matrixFeatures : subgroupLanes > 1 ? ["subgroups"] : []),
  ...(matrices?.pinned ? ["subgroup-size-control"] : [])
]
