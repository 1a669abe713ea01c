import { tunings } from "../src/internal.ts"
import { expectProduct, randomProduct } from "./productSupport.ts"
import { bothTunings, onDevice, run, tolerance } from "./support.ts"

for (const tuning of bothTunings) {
  onDevice({ tuning, limits: { textureSide: 128 } })(`${tuning.name}: projections that share an input`, (it) => {
    it.effect.each([1, 2, 3])("of aligned sizes, seed %i", (seed) =>
      run((arena) => expectProduct(arena, randomProduct(seed, 8), tolerance))
    )
    it.effect.each([4, 5, 6])("of any sizes, seed %i", (seed) =>
      run((arena) => expectProduct(arena, randomProduct(seed, 1), tolerance))
    )

    // A software driver stages the wide spans, and takes a rank above 64 apart from the weights.
    it.effect("with wide and narrow spans, and many ranks and rows", () =>
      run((arena) =>
        expectProduct(
          arena,
          { rows: tuning === tunings.gpu ? 130 : 40, inputs: 192, widths: [128, 40, 24], adapted: [0, 1, 2], rank: 24 },
          tolerance
        )
      )
    )
  })
}
