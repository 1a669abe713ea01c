/** What is played, from its flags: a file's tasks, a module or an ORS server, alone or in a mix, with its reward. */
import {
  type ContainerError,
  Definition,
  type Environment,
  type EnvironmentError,
  HeldOut,
  InputError,
  type Reward
} from "@effect-grpo/core"
import { McpServers } from "@effect-grpo/mcp"
import { Mix, Tasks } from "@effect-grpo/train"
import { Effect, Layer, Record } from "effect"
import { hasAgent, type TaskFlags } from "./flags.ts"
import { isModule, loadDefinition } from "./modules.ts"
import { orsLayer, type ServerFlags } from "./ors.ts"
import { answerRewardOf, rewardLayer } from "./reward.ts"

type Failure = ContainerError | EnvironmentError | InputError

/** Flags that have been checked. */
export type Played = TaskFlags | { readonly mix: Readonly<Record<string, TaskFlags & { readonly weight: number }>> }

export const membersOf = (played: Played): ReadonlyArray<TaskFlags> =>
  "mix" in played ? Object.values(played.mix) : [played]

export const mcpLayer = (path: string, server: ServerFlags): Layer.Layer<McpServers, EnvironmentError | InputError> =>
  McpServers.layer(path, { deadlines: { call: server.toolTimeout, setup: server.setupTimeout } })

const fileLayer = (
  { agent, discovery, file, reward, server, trained }: TaskFlags,
  path: string
): Layer.Layer<Environment, Failure> => {
  const options = { promptField: file.promptField, forAgent: hasAgent({ agent }), check: answerRewardOf(reward)?.check }
  const own = Tasks.layer(path, { ...options, numTasks: discovery.numTasks, indices: discovery.indices })
  const apart =
    trained?.evalTasks === undefined ? undefined : Tasks.layer(trained.evalTasks, { ...options, split: "eval" })
  if (file.mcp === undefined) return Layer.merge(own, apart ? HeldOut.layer(apart) : Layer.empty)
  const withTools = (tasks: typeof own) => Layer.provide(McpServers.layerEnvironment, tasks)
  return Layer.provide(
    Layer.merge(withTools(own), apart ? HeldOut.layer(withTools(apart)) : Layer.empty),
    mcpLayer(file.mcp, server)
  )
}

const moduleLayer = Effect.fnUntraced(function* ({ discovery, server, trained }: Omit<TaskFlags, "file" | "reward">) {
  const definition = yield* loadDefinition(server.urls[0]!)
  if (discovery.envName !== undefined && discovery.envName !== definition.name) {
    const message = `The module's environment is "${definition.name}", not "${discovery.envName}".`
    return yield* new InputError({
      message,
      remedy: "Leave out --env-name, or give the module that the run began with."
    })
  }
  const deadlines = { call: server.toolTimeout ?? "10 minutes", setup: server.setupTimeout ?? "30 minutes" } as const
  const split = trained?.evalSplit
  const heldOut = split === undefined ? Layer.empty : HeldOut.layer(Definition.layer(definition, { split, deadlines }))
  return Layer.merge(Definition.layer(definition, { ...discovery, deadlines }), heldOut)
}, Layer.unwrap)

/** That of `--env` or `--image`. */
export const environmentLayer = (flags: Omit<TaskFlags, "file" | "reward">): Layer.Layer<Environment, Failure> =>
  flags.server.urls.some(isModule)
    ? moduleLayer(flags)
    : orsLayer(flags.server, flags.discovery, flags.trained?.evalSplit)

const oneLayer = (flags: TaskFlags): Layer.Layer<Environment | Reward, Failure> =>
  Layer.provideMerge(
    rewardLayer(flags),
    flags.file.tasks === undefined ? environmentLayer(flags) : fileLayer(flags, flags.file.tasks)
  )

/** It also provides `HeldOut`, if the flags name such tasks. */
export const playedLayer = (played: Played): Layer.Layer<Environment | Reward, Failure> =>
  "mix" in played
    ? Mix.layer(Record.map(played.mix, (flags) => ({ layer: oneLayer(flags), weight: flags.weight })))
    : oneLayer(played)
