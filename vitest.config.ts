import { fileURLToPath } from "node:url"
import { defineConfig } from "vitest/config"
import { BaseSequencer, type TestSpecification } from "vitest/node"

const packages = fileURLToPath(new URL("packages", import.meta.url))

const project = (name: string, include: Array<string>, testTimeout: number, more = {}) => ({
  extends: true as const,
  test: { name, include, testTimeout, hookTimeout: testTimeout, ...more }
})

const mixedKernels = "packages/compute/test/mixed*.test.ts"

/** Most of their time goes to compiling kernels, or to waiting. */
const slowKernels = "packages/compute/test/{attention,calibration,limits,matmul,packed,recurrence,windows}.test.ts"
const slowNetwork = "test/{badNetwork,proxy,soak}.test.ts"

const endToEnd = ({ moduleId }: TestSpecification): number =>
  moduleId.endsWith("/interop/kill.test.ts") ? 2 : Number(!moduleId.startsWith(packages))

/** Where it has no timings, vitest starts the largest files first. The end-to-end tests are small, and take longest: `kill` most of all. */
class EndToEndFirst extends BaseSequencer {
  override async sort(files: Array<TestSpecification>): Promise<Array<TestSpecification>> {
    return (await super.sort(files)).toSorted((a, b) => endToEnd(b) - endToEnd(a))
  }
}

export default defineConfig({
  resolve: {
    alias: [
      { find: /^effect-grpo$/, replacement: `${packages}/core/src/index.ts` },
      { find: /^effect-grpo\/(\w+)$/, replacement: `${packages}/$1/src/index.ts` }
    ]
  },
  test: {
    // The Vulkan loader reads process.env, which a worker thread cannot change.
    pool: "forks",
    maxWorkers: 2,
    sequence: { sequencer: EndToEndFirst },
    projects: [
      project("quick", ["packages/*/test/**/*.test.ts", "test/*.test.ts", "examples/*.test.ts"], 180_000, {
        exclude: [mixedKernels, slowKernels, slowNetwork]
      }),
      project("interop", ["test/interop/*.test.ts", slowNetwork], 900_000),
      project("kernels", [slowKernels], 900_000),
      // What runs on a card, on whichever device there is. The second project runs in mixed precision.
      project(
        "gpu",
        ["packages/model/test/*.test.ts", "test/gpu/*.test.ts", "test/interop/{model,qwen35,grpo}.test.ts"],
        900_000,
        {
          env: { EFFECT_GRPO_KERNELS: "gpu" }
        }
      ),
      project(
        "mixed",
        [mixedKernels, "packages/model/test/{banks,reuse,sampler}.test.ts", "test/determinism.test.ts"],
        900_000,
        {
          env: { EFFECT_GRPO_KERNELS: "gpu", EFFECT_GRPO_TEST_PRECISION: "mixed" }
        }
      ),
      project("cluster", ["test/cluster/*.test.ts"], 240_000),
      project("release", ["test/{release,promises}/*.test.ts"], 600_000, { globalSetup: "test/release/setup.ts" }),
      // One file at a time, since each checks that the engine is left empty.
      project("containers", ["test/containers/*.test.ts"], 180_000, {
        globalSetup: "test/containers/setup.ts",
        fileParallelism: false,
        sequence: { groupOrder: 1 }
      })
    ]
  }
})
