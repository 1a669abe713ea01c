/** Products with quantised weights, against float64 on the values that they decode to. */
import { expectProduct, randomProduct } from "./productSupport.ts"
import { bothTunings, onDevice, run, tolerance } from "./support.ts"

for (const tuning of bothTunings) {
  onDevice({ tuning })(tuning.name, (it) => {
    it.effect.each(["Q8", "NF4"])("%s, forward and backward, with the same bits in any batch", (dtype) =>
      run(async (arena) => {
        // The second is deep enough for the kernel that keeps its weights.
        await expectProduct(arena, { ...randomProduct(1, 8), rows: 9, inputs: 320, dtype }, tolerance)
        await expectProduct(arena, { rows: 70, inputs: 128, widths: [64, 64], adapted: [0], rank: 4, dtype }, tolerance)
      })
    )
  })
}
