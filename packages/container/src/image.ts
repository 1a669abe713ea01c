/** Gets the image onto the engine. */
import { ContainerError, Progress } from "@effect-grpo/core"
import { Effect, Queue, type Scope } from "effect"
import type { Engine, Image } from "./engine/Engine.ts"
import type { Options } from "./options.ts"

/** Counts layers in a pull's lines. Off a terminal, neither engine prints bytes. */
export const layerCounter = (): {
  readonly read: (line: string) => void
  readonly count: () => { done: number; total: number }
} => {
  const layers = new Map<string, boolean>()
  return {
    read: (line) => {
      const [, id, state = ""] =
        /^([\da-f]{12}): (.*)/.exec(line) ?? /^Copying blob (?:sha256:)?([\da-f]{12})(.*)/.exec(line) ?? []
      if (id !== undefined) layers.set(id, layers.get(id) || /pull complete|already exists|done/i.test(state))
      // Podman may say nothing when a layer ends, but it fetches the config after the last.
      if (line.startsWith("Copying config")) for (const layer of layers.keys()) layers.set(layer, true)
    },
    count: () => ({ done: [...layers.values()].filter(Boolean).length, total: layers.size })
  }
}

const pull = Effect.fnUntraced(function* (
  engine: Engine,
  { image, platform }: Options
): Effect.fn.Return<void, ContainerError, Scope.Scope> {
  const layers = layerCounter()
  // The engine names the layers as it comes to them, so the total grows.
  const work = {
    label: `Pulling ${image}`,
    unit: "layers",
    get total() {
      return Math.max(1, layers.count().total)
    }
  }
  const report = yield* (yield* Progress).track(work)
  const lines = yield* Queue.unbounded<string>()
  const show = Effect.suspend(() => report(layers.count().done))
  yield* Effect.forkScoped(Effect.forever(Effect.andThen(Queue.takeAll(lines), show)))
  yield* engine.pull(image, platform, (line) => {
    layers.read(line)
    Queue.offerUnsafe(lines, line)
  })
  yield* report(work.total)
}, Effect.scoped)

const suits = (image: Image, platform: string | undefined): boolean =>
  platform === undefined ||
  platform
    .split("/")
    .slice(0, 2)
    .every((part) => part === image.Os || part === image.Architecture)

/** Gives the image's id. */
export const provideImage = Effect.fnUntraced(function* (
  engine: Engine,
  options: Options
): Effect.fn.Return<string, ContainerError> {
  const { image, platform, pull: policy = "missing" } = options
  const local = policy === "always" ? undefined : yield* engine.image(image)
  if (local !== undefined && (policy === "never" || suits(local, platform))) return local.Id
  const pulled = policy === "never" ? undefined : yield* Effect.andThen(pull(engine, options), engine.image(image))
  if (pulled !== undefined) return pulled.Id
  return yield* new ContainerError({
    reason: "ImageNotFound",
    message: `${engine.command} has no image ${image}.`,
    remedy: "Build or pull it, or allow it to be pulled."
  })
})
