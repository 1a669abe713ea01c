/** The starter's own files. They are `.mts`, so that they load whatever the project's `package.json` says. */

/** The source of a module. Its imports are given apart, or the import rules would read them as this file's own. */
const module = (imports: Readonly<Record<string, string>>, body: string): string =>
  `${Object.entries(imports)
    .map(([from, names]) => `import ${names} from "${from}"\n`)
    .join("")}\n${body}`

export const config = `# Each flag of "effect-grpo train --help" is a key.
model: HuggingFaceTB/SmolLM2-135M-Instruct # small enough for a CPU
tasks: tasks.jsonl
reward: ./reward.mts
system: Answer with the number alone.
out: runs/first

max_steps: 10
tasks_per_step: 4
num_generations: 8
max_completion_length: 12
learning_rate: 3.0e-4
eval_holdout: 9 # tasks that are never trained on, and are played before and after
`

export const reward = module(
  { "effect-grpo": "type { RewardInput }" },
  `/** Training learns from the differences between a task's episodes, so a near miss earns something. */
export default ({ reply, row }: RewardInput): number => {
  const order = String(row.order)
  if (reply.trim() === order) return 1
  // The shorter the reply, the more it earns.
  return reply.includes(order) ? (0.5 * order.length) / reply.length + 0.25 : 0
}
`
)

export const test = module(
  {
    effect: "{ Effect, Layer, Stream }",
    "effect-grpo": "{ Reward, Trainer }",
    "effect-grpo/testing": "{ MockPipeline }",
    "effect-grpo/train": "{ Grpo, Tasks }",
    "node:assert/strict": "assert",
    "node:test": "{ test }",
    "./reward.mts": "reward"
  },
  `/** One step on the first task, with a mock model that always gives this reply. It needs no download and no device. */
const rewardOf = async (reply: string): Promise<number | undefined> => {
  const Training = Grpo.layer({ maxSteps: 1 }).pipe(
    Layer.provide([Tasks.layer(\`\${import.meta.dirname}/tasks.jsonl\`, { numTasks: 1 }), Reward.layer(reward)]),
    Layer.provide(MockPipeline.layer({ policy: { turns: [reply] } }))
  )
  const steps = Trainer.use((trainer) => Stream.runCollect(trainer.steps))
  const [step] = await Effect.runPromise(Effect.provide(steps, Training))
  return step?.trajectories[0]?.reward ?? undefined
}

await test("the order's number alone earns the most", async () => {
  assert.equal(await rewardOf("141"), 1)
  assert.equal(await rewardOf("No 141"), 0.5)
})

await test("another number earns nothing", async () => {
  assert.equal(await rewardOf("2"), 0)
})
`
)
