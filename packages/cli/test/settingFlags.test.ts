import { String } from "effect"
import { expect, it } from "vitest"
import { succeed } from "../../../test/support/cli.ts"
import { grpoSettings } from "../../core/src/internal.ts"

it("every setting of train is a flag, whose help has its kind and its default", async () => {
  const help = (await succeed("train", "--help")).replaceAll(/ +/g, " ")
  for (const name of Object.keys(grpoSettings))
    expect(help).toContain(`\n --${String.camelToSnake(name).replaceAll("_", "-")} `)
  for (const line of [
    "--max-steps integer Optimiser steps (default: three epochs)",
    "--learning-rate number The highest rate (default: 1e-5)",
    "--beta number The weight of the KL divergence from the starting model (default: 0)",
    "--max-tool-calling-iterations integer Rounds of calls (default: no limit)",
    "--loss-type choice The loss (default: dapo) (choices: dapo, grpo, dr_grpo, cispo)",
    "--mask-truncated-completions Do not train on an episode whose last turn was cut short"
  ])
    expect(help).toContain(`\n ${line}\n`)
})
