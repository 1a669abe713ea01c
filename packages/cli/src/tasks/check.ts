/** Refuses flags that name no tasks, or that would have no effect on those that are named. */
import { InputError } from "@effect-grpo/core"
import { AnswerReward } from "@effect-grpo/train"
import { Effect } from "effect"
import { hasAgent, type TaskFlags } from "./flags.ts"
import { hasModuleExtension, isModule } from "./modules.ts"
import { checkServer } from "./ors.ts"

export const answerKindOf = (reward: string | undefined): AnswerReward.Kind | undefined =>
  AnswerReward.kinds.find((kind) => kind === reward)

/** By flag. A list counts as given if it has an item. */
export const refuseStray = (
  flags: Readonly<Record<string, unknown>>,
  where: string,
  remedy = "Leave it out."
): Effect.Effect<void, InputError> => {
  const [stray] =
    Object.entries(flags).find(([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0)) ??
    []
  return stray === undefined
    ? Effect.void
    : Effect.fail(new InputError({ message: `--${stray} has no use ${where}.`, remedy }))
}

export const serverOnly = ({
  discovery,
  server
}: Pick<TaskFlags, "discovery" | "server">): Readonly<Record<string, unknown>> => ({
  image: server.container.image,
  secret: server.secrets,
  "discover-task-tools": discovery.discoverTaskTools,
  "task-tools-discovery-index": discovery.taskToolsDiscoveryIndex
})

export const checkEnvironment = Effect.fnUntraced(function* (
  flags: Pick<TaskFlags, "discovery" | "server">
): Effect.fn.Return<void, InputError> {
  const { urls } = flags.server
  yield* checkServer(flags.server)
  if (!urls.some(isModule)) return
  yield* refuseStray(serverOnly(flags), "with a module, which runs in this process")
  if (urls.length > 1)
    return yield* new InputError({
      message: "A module must be the only --env.",
      remedy: "Use --mix for several environments."
    })
})

const checkReward = Effect.fnUntraced(function* ({
  file,
  reward: flags,
  server
}: TaskFlags): Effect.fn.Return<void, InputError> {
  const { answerField, judge, judgeKeyVariable, judgeRubric, judgeUrl, reward } = flags
  if (reward !== undefined && !answerKindOf(reward) && !hasModuleExtension(reward)) {
    const remedy = `Give one of ${AnswerReward.kinds.join(", ")}, or a .ts, .js or .mjs module.`
    return yield* new InputError({ message: `There is no reward called ${reward}.`, remedy })
  }
  if (!answerKindOf(reward))
    yield* refuseStray({ "answer-field": answerField }, "without --reward exact, contains, number or calls")
  const ofModel = { "judge-url": judgeUrl, "judge-rubric": judgeRubric, "judge-api-key-variable": judgeKeyVariable }
  if (judge === undefined) return yield* refuseStray(ofModel, "without --judge")
  if (judgeUrl !== undefined) return
  if (judge === "env" && file.tasks === undefined && !server.urls.some(isModule))
    return yield* refuseStray(ofModel, "with --judge env")
  return yield* new InputError({
    message: judge === "env" ? "Only an ORS server can be the judge as --judge env." : "The judge has no server.",
    remedy: "Give --judge MODEL with --judge-url URL, such as http://127.0.0.1:8080/v1."
  })
})

export const agentFlagsOf = ({ agent }: Pick<TaskFlags, "agent">): Readonly<Record<string, unknown>> => ({
  agent: agent?.module,
  "agent-command": agent?.command,
  "agent-timeout": agent?.timeout
})

const checkAgent = Effect.fnUntraced(function* (flags: TaskFlags): Effect.fn.Return<void, InputError> {
  const { agent, file } = flags
  if (!hasAgent(flags)) return yield* refuseStray(agentFlagsOf(flags), "without --agent or --agent-command")
  if (agent?.module !== undefined) yield* refuseStray({ "agent-command": agent.command }, "with --agent")
  if (file.tasks === undefined)
    yield* refuseStray(agentFlagsOf(flags), "without --tasks", "Give its tasks with --tasks FILE.")
  yield* refuseStray({ mcp: file.mcp, "prompt-field": file.promptField }, "with an agent that has its own loop")
})

export const checkTaskFlags = Effect.fnUntraced(function* (flags: TaskFlags): Effect.fn.Return<void, InputError> {
  const { discovery, file, reward, server, trained } = flags
  yield* checkAgent(flags)
  if (file.tasks === undefined) {
    yield* refuseStray(
      { "prompt-field": file.promptField, mcp: file.mcp, "eval-tasks": trained?.evalTasks },
      "without --tasks",
      "Add --tasks FILE."
    )
    yield* checkEnvironment(flags)
    return yield* checkReward(flags)
  }
  const { envName, split } = discovery
  yield* refuseStray(
    { env: server.urls, ...serverOnly(flags), "env-name": envName, split, "eval-split": trained?.evalSplit },
    "with --tasks"
  )
  if (Object.values(server.container).some((value) => value !== undefined))
    return yield* new InputError({ message: "A container's flag was given with --tasks.", remedy: "Leave it out." })
  if (file.mcp === undefined)
    yield* refuseStray(
      { "tool-timeout": server.toolTimeout, "setup-timeout": server.setupTimeout },
      "with --tasks, unless with --mcp"
    )
  yield* checkReward(flags)
  if (reward.reward !== undefined || reward.judge !== undefined || hasAgent(flags)) return
  return yield* new InputError({
    message: "The tasks have no reward.",
    remedy: `Add --reward with one of ${AnswerReward.kinds.join(", ")} or a module, or add --judge or --agent.`
  })
})
