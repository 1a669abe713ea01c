import { Effect, Layer, Logger, type Scope } from "effect"
import { Container } from "effect-grpo/container"
import { Endpoint } from "effect-grpo/ors"
import { execFile } from "node:child_process"
import { promisify } from "node:util"
import { afterEach, beforeAll, expect } from "vitest"

export const image = process.env.TEST_IMAGE!

/** Asks the engine directly. */
export const engine = async (...args: Array<string>) => {
  const { stdout } = await promisify(execFile)(process.env.EFFECT_GRPO_ENGINE!, args)
  return stdout.trim()
}

export const inspect = async (id: string) => JSON.parse(await engine("container", "inspect", "--", id))[0]

export const remove = async (id: string) => {
  await engine("kill", "--", id).catch(() => {})
  await engine("rm", "--force", "--", id)
}

const labelled = async () =>
  (await engine("ps", "--all", "--quiet", "--no-trunc", "--filter=label=effect-grpo.run")).split("\n").filter(Boolean)
let foreign: Array<string> = []
beforeAll(async () => void (foreign = await labelled()))

/** The containers that these tests have made. */
export const listed = async () => (await labelled()).filter((id) => !foreign.includes(id))

afterEach(async () => {
  const left = await listed()
  for (const id of left) await remove(id)
  expect(left, "containers left behind").toEqual([])
})

export const containers = (options: Partial<Container.Options> = {}) =>
  Container.layerEndpoint({ image, apiKey: null, ...options }).pipe(Layer.provideMerge(Logger.layer([])))

/** Starts containers for the length of the scope, and gives their ids. */
export const startAll = (options: Partial<Container.Options> = {}) =>
  Effect.flatMap(Layer.build(containers(options)), (context) =>
    Effect.provide(
      Endpoint.useSync(({ description }) => description.containerIds as Array<string>),
      context
    )
  )

export const run = <A, E>(effect: Effect.Effect<A, E, Scope.Scope>) => Effect.runPromise(Effect.scoped(effect))
export const failure = (options: Partial<Container.Options>) => run(Effect.flip(startAll(options)))
export const uniqueName = () => `effect-grpo-test-${crypto.randomUUID().slice(0, 8)}`
