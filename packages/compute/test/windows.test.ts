/** Attention within a window. */
import { expectReference, expectSameBits, randomTree, tree, visible } from "./attentionSupport.ts"
import { bothTunings, onDevice, range, run, seeded } from "./support.ts"

for (const tuning of bothTunings) {
  onDevice({ tuning })(tuning.name, (it) => {
    it.effect.each([1, 2, 9, 30])(
      "a window of %i gives the reference on any tree, and the same bits in decoding",
      (window) =>
        run(async (arena) => {
          const [heads, random] = [{ queries: 2, keyValues: 1, size: 32, window }, seeded(window)]
          const branches = randomTree(random, 6, 25)
          await expectReference(arena, heads, branches)
          await expectSameBits(
            arena,
            heads,
            branches,
            range(6).map(() => random.int(0, visible(branches).length - 1))
          )
        })
    )

    it.effect("whole blocks and segments may lie before it", () =>
      run(async (arena) => {
        const [heads, branches] = [
          { queries: 2, keyValues: 1, size: 32, window: 20 },
          tree([0, 560], [530, 5], [70, 3])
        ]
        await expectReference(arena, heads, branches)
        await expectSameBits(arena, heads, branches, [82, 83, 511, 512, 530, 531, 559, 564, 567])
      })
    )
  })
}
