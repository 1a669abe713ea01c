/** Checks on a step of ours that rely on its trajectories alone. */
import type { StepResult, TokenRow } from "@effect-grpo/core"
import { Array } from "effect"
import assert from "node:assert/strict"
import type { Script } from "./workloads.ts"

/** Throws unless the step did all the work of the script. */
export const verify = ({ prompts, result, sampled, turns }: Script, { metrics, trajectories }: StepResult): void => {
  const promptLength = prompts[0]!.length
  const turn = Array.replicate(1, sampled)
  const exchanges = Array.replicate([...result.map(() => 0), ...turn], turns - 1).flat()
  const expected = [...Array.replicate(0, promptLength), ...turn, ...exchanges]

  assert.equal(trajectories.length, prompts.length, "The group is not the script's size.")
  for (const { advantage, mask } of trajectories) {
    assert.deepEqual([...mask], expected, "The prompt, sampled and tool tokens are not as many as the script's.")
    assert.ok(Math.abs(advantage) > 0, "An advantage is zero.")
  }
  const given = trajectories.map(({ tokens }) => tokens.slice(0, promptLength).join())
  assert.deepEqual(given.sort(), prompts.map(String).sort(), "The prompts are not the script's.")
  assert.ok(
    metrics.grad_norm! > 0 && Number.isFinite(metrics.grad_norm),
    `The gradient's norm is ${metrics.grad_norm}.`
  )
}

/** Whether no two rows are the same as far as their first sampled token. */
export const haveDiverged = (rows: ReadonlyArray<TokenRow>): boolean =>
  new Set(rows.map(({ mask, tokens }) => tokens.slice(0, mask.indexOf(1) + 1).join())).size === rows.length

/** The fewest positions that a pass can compute. A row's last token is never an input, so it is not counted. */
export const prefixTreeNodes = (rows: ReadonlyArray<TokenRow>): number => {
  const nodes = new Map<string, number>()
  for (const { tokens } of rows) {
    let parent = 0
    for (const token of tokens.slice(0, -1)) {
      const edge = `${parent} ${token}`
      if (!nodes.has(edge)) nodes.set(edge, nodes.size + 1)
      parent = nodes.get(edge)!
    }
  }
  return nodes.size
}
