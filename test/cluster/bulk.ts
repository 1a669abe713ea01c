/** Mocks whose adapter, gradients and trajectories are as large as a test asks, and differ at every offset. */
import { Effect, Layer } from "effect"
import { Groups, Learner } from "effect-grpo"
import { MockGroups, MockLearner } from "effect-grpo/testing"
import { createCipheriv, createHash } from "node:crypto"

export const noise = (seed: number, bytes: number) =>
  createCipheriv("aes-128-ctr", Buffer.alloc(16, seed), Buffer.alloc(16)).update(Buffer.alloc(bytes))

export const sha = (data) => createHash("sha256").update(data).digest("hex")

export const gradientOf = (seed: number, bytes: number) => Float32Array.from(noise(seed, bytes / 4))

/** A worker's group says which adapter it had, and its gradient depends on its task. */
export const workerLayer = ({ tensorBytes = 4, textBytes = 0 }) =>
  Layer.unwrap(
    Effect.sync(() => {
      let adapter = ""
      const learner = Layer.effect(
        Learner,
        Learner.useSync((mock) => ({
          ...mock,
          restore: (files) => Effect.sync(() => void (adapter = sha(files.get("bulk")))),
          gradient: (objective) =>
            Effect.map(mock.gradient(objective), (own) => ({ ...own, handle: objective.rows[0].tokens[0] })),
          replication: {
            ...mock.replication,
            exportGradient: ({ handle }) => Effect.sync(() => gradientOf(handle, tensorBytes))
          }
        }))
      ).pipe(Layer.provide(MockLearner.layer()))
      const messages = (episode: number) => [
        { role: "user", content: adapter },
        { role: "tool", name: "read", content: noise(episode, textBytes / 2).toString("hex") }
      ]
      const groups = Layer.effect(
        Groups,
        Groups.useSync((mock) => ({
          ...mock,
          play: (plans) =>
            Effect.map(mock.play(plans), ([group]) => [
              {
                ...group,
                trajectories: group.trajectories.map((one, episode) => ({ ...one, messages: messages(episode) }))
              }
            ])
        }))
      ).pipe(Layer.provide(MockGroups.layer()))
      return Layer.provideMerge(groups, learner)
    })
  )
