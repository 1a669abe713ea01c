/** A user's own module: an environment, a reward or an agent. */
import { Definition, type EpisodeReward, type GroupReward, InputError } from "@effect-grpo/core"
import { expandHome } from "@effect-grpo/core/internal"
import type { OwnAgent } from "@effect-grpo/serve"
import { Effect, Predicate } from "effect"
import { existsSync, statSync } from "node:fs"
import { parse } from "node:path"
import { pathToFileURL } from "node:url"

export const hasModuleExtension = (name: string): boolean => /\.[cm]?[jt]s$/.test(name)

/** A hosted environment may be called `owner/three.js`. */
export const isModule = (name: string): boolean =>
  hasModuleExtension(name) && !name.includes("://") && (!/^\w[\w.-]*\/[\w.-]+\.js$/.test(name) || existsSync(name))

export const nameOfModule = (path: string): string => parse(path).name.replaceAll(/[^\w-]/g, "_")

const cannotLoad = (module: string, error: unknown): InputError => {
  const cause = (error instanceof Error ? error.message : String(error)).split("\n")[0]!
  return new InputError({
    message: `Cannot load ${module}: ${cause}`,
    remedy: cause.startsWith("Cannot find package")
      ? "Keep the module inside a project that has installed what it imports."
      : "Correct the module, so that Node can import it."
  })
}

/** By URL, when it had been saved. A worker outlives its runs, and must see a module that has changed between two. */
const firstLoaded = new Map<string, number>()

const load = Effect.fnUntraced(function* (
  module: string,
  remedy: string
): Effect.fn.Return<Readonly<Record<string, unknown>>, InputError> {
  const path = expandHome(module)
  const isFile = yield* Effect.orElseSucceed(
    Effect.try(() => statSync(path).isFile()),
    () => false
  )
  if (!isFile) return yield* new InputError({ message: `There is no file ${module}.`, remedy })
  const [{ href }, { mtimeMs }] = [pathToFileURL(path), statSync(path)]
  if (!firstLoaded.has(href)) firstLoaded.set(href, mtimeMs)
  const url = firstLoaded.get(href) === mtimeMs ? href : `${href}?${mtimeMs}`
  return yield* Effect.tryPromise({ try: () => import(url), catch: (error) => cannotLoad(module, error) })
})

export const loadDefinition = Effect.fnUntraced(function* (
  module: string
): Effect.fn.Return<Definition.Definition, InputError> {
  const remedy = "Name a module whose default export has splits and a prompt, or is made by Definition.make."
  const { default: value } = yield* load(module, remedy)
  if (Predicate.isObject(value)) return yield* Definition.fromPlain(value, nameOfModule(module))
  return yield* new InputError({ message: `The default export of ${module} is not an environment.`, remedy })
})

export interface RewardModule {
  readonly score: EpisodeReward<unknown> | undefined
  readonly scoreGroup: GroupReward<unknown> | undefined
}

export const loadReward = Effect.fnUntraced(function* (module: string): Effect.fn.Return<RewardModule, InputError> {
  const remedy = "Give exact, contains, number, calls, or a module like: export default ({ reply, row }) => 0"
  const { default: score, scoreGroup } = yield* load(module, remedy)
  const given = [score, scoreGroup].filter(Predicate.isNotUndefined)
  if (given.length > 0 && given.every(Predicate.isFunction)) return { score, scoreGroup } as RewardModule
  return yield* new InputError({ message: `${module} exports no function, as its default or as scoreGroup.`, remedy })
})

export const loadAgent = Effect.fnUntraced(function* (
  module: string
): Effect.fn.Return<OwnAgent.AgentFunction, InputError> {
  const remedy = "Give a module like: export default async ({ task, baseURL, apiKey, model, signal }) => reward"
  const { default: agent } = yield* load(module, remedy)
  if (Predicate.isFunction(agent)) return agent as OwnAgent.AgentFunction
  return yield* new InputError({ message: `The default export of ${module} is not a function.`, remedy })
})
