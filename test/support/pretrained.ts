/** The pretrained model that tests download. */
import type { TestContext } from "vitest"

export const pretrained = process.env.EFFECT_GRPO_TEST_MODEL || "HuggingFaceTB/SmolLM2-135M-Instruct"

/** `.ci/run` sets the variable to `none` when the hub refuses every model that would do. */
export const hasPretrained = pretrained !== "none"

/** Call it first in a test that needs the model, or give it to `beforeEach`. */
export const needPretrained = ({ skip, task }: TestContext) => {
  if (hasPretrained) return
  // Not through the console, which a reporter may hide.
  process.stderr.write(`NOT RUN, for want of a pretrained model: ${task.fullName}\n`)
  skip()
}
