import { expect, it } from "vitest"
import { featureNames, featuresOf } from "../src/device/features.ts"

const all = ["shader-f16", "subgroups", "chromium-experimental-subgroup-matrix", "subgroup-size-control"]
const config = (componentType, resultComponentType, M, N, K) => ({ componentType, resultComponentType, M, N, K })
const sixteen = [config("f16", "f16", 16, 16, 16), config("f16", "f32", 16, 8, 8), config("f16", "f32", 16, 16, 16)]
const offer = (
  subgroupMinSize,
  subgroupMaxSize,
  subgroupMatrixConfigs,
  { features = all, isFallbackAdapter = false } = {}
) => ({
  features: new Set(features),
  limits: { maxComputeWorkgroupStorageSize: 2 ** 15 },
  info: { subgroupMinSize, subgroupMaxSize, subgroupMatrixConfigs, isFallbackAdapter }
})

it.each([
  ["one size of subgroup", offer(32, 32, sixteen), { m: 16, n: 16, k: 16, lanes: 32, pinned: false }],
  ["two sizes", offer(32, 64, sixteen), { m: 16, n: 16, k: 16, lanes: 32, pinned: true }],
  ["two sizes that cannot be asked for", offer(32, 64, sixteen, { features: all.slice(0, 3) }), undefined],
  ["no sums in f32 of f16", offer(32, 32, [config("f32", "f32", 8, 8, 8), config("f16", "f16", 8, 8, 8)]), undefined],
  ["no f16", offer(32, 32, sixteen, { features: all.slice(1) }), undefined],
  ["lavapipe's 512-bit vectors", offer(16, 16, [config("f16", "f32", 8, 8, 8)], { isFallbackAdapter: true }), undefined]
])("the matrices of a device with %s", (_, offered, matrices) => {
  const features = featuresOf(offered)
  expect(features).toEqual({ matrices, subgroupLanes: offered.info.subgroupMinSize })
  expect(new Set(featureNames(features)).isSubsetOf(offered.features)).toBe(true)
})
