import { expect } from "@effect/vitest"
import { hasWideVectors } from "../src/device/adapter.ts"
import { tunings } from "../src/internal.ts"
import { expectReference, expectSameBits, forest, randomTree, visible } from "./attentionSupport.ts"
import { expectProjection, texturedKernels } from "./texturedSupport.ts"
import { onDevice, range, run, seeded } from "./support.ts"

// The other tests ask for 256 bits.
if (hasWideVectors()) process.env.LP_NATIVE_VECTOR_WIDTH = "512"

onDevice({ tuning: tunings.softwareWide })("textured kernels of sixteen lanes", (it) => {
  if (!hasWideVectors()) {
    it.effect("cannot run on this CPU, which lacks AVX-512, so the plain kernels take their place", () =>
      run(async (arena) => {
        const heads = { queries: 2, keyValues: 1, size: 64 }
        expect(arena.device.tuning.usesTextures).toBe(!arena.device.software)
        await expectReference(arena, heads, forest)
      })
    )
    return
  }

  // [rows, inputs, outputs, rank]
  for (const sizes of [
    [137, 192, 128, 16],
    [37, 128, 64, 20]
  ]) {
    it.effect(`a projection with LoRA of ${sizes.join(" × ")}`, () =>
      run((arena) => expectProjection(arena, sizes, ["lora gradient", "lora project"]))
    )
  }

  const cases = [
    [{ queries: 6, keyValues: 2, size: 64 }, [forest, randomTree(seeded(1), 4, 40)]],
    [{ queries: 2, keyValues: 1, size: 128 }, [forest]]
  ] as const
  for (const [heads, trees] of cases) {
    it.effect(`heads of ${heads.size} match float64, and decoding gives the bits of the whole pass`, () =>
      run(async (arena) => {
        const kernels = await texturedKernels(arena.device, async () => {
          for (const branches of trees) {
            await expectReference(arena, heads, branches)
            await expectSameBits(arena, heads, branches, range(visible(branches).length).toReversed())
          }
        })
        expect(kernels).toEqual(expect.arrayContaining(["attention", "attention (decoding)"]))
      })
    )
  }
})
