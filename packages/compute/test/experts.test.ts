/** Routing, and products by expert. */
import { expectExperts } from "./expertsSupport.ts"
import { bothTunings, onDevice, run, tolerance } from "./support.ts"

for (const tuning of bothTunings) {
  onDevice({ tuning })(tuning.name, (it) => {
    it.effect.each([
      { tokens: 1, experts: 5, active: 2, renormalises: true },
      { tokens: 3, experts: 70, active: 8, renormalises: false },
      { tokens: 45, experts: 3, active: 3, renormalises: false },
      { tokens: 100, experts: 4, active: 1, renormalises: true }
    ])("give the reference and its gradients, and a token's bits are its own: %j", (sizes) =>
      run((arena) => expectExperts(arena, { rows: 21, cols: 13, dtype: "BF16", ...sizes }, tolerance))
    )
  })
}
