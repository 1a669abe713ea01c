/** A `Discovery` of given tasks and tools, which asks no server. */
import { EnvironmentError, Json, type ToolSpec } from "@effect-grpo/core"
import { Discovery } from "@effect-grpo/ors"
import { Context, Effect, type Layer } from "effect"
import type { Calls } from "./Calls.ts"
import { type Script, scripted } from "./script.ts"

/** What the mock finds. */
export interface Options<E = never> extends Script<Discovery["Service"], E> {
  readonly envName?: string
  readonly split?: string
  /** The tasks' own fields. Default: one task without any. */
  readonly tasks?: ReadonlyArray<Readonly<Record<string, unknown>>>
  readonly sharedTools?: ReadonlyArray<ToolSpec>
  /** Offered in every session, after the shared tools. */
  readonly taskTools?: ReadonlyArray<ToolSpec>
}

/** Its report has no failures and no conflicts. */
export const layer = <E = never>(options: Options<E> = {}): Layer.Layer<Discovery | Calls, E> => {
  const { envName = "mock", sharedTools = [], split = "train", taskTools = [] } = options
  const tasks = (options.tasks ?? [{}]).map((spec, index) => ({ index, spec: Json.object(spec) }))
  const tools = [...sharedTools, ...taskTools]
  const missing = (index: number): EnvironmentError =>
    new EnvironmentError({
      reason: "NotFound",
      message: `There is no task ${index}.`,
      remedy: "Give the mock more tasks."
    })
  const discovery = Discovery.of({
    envName,
    split,
    description: { envName, split },
    tasks: Effect.succeed(tasks),
    task: (index) => Effect.mapError(Effect.fromNullishOr(tasks[index]), () => missing(index)),
    sharedTools: Effect.succeed(sharedTools),
    sessionTools: () => Effect.succeed({ tools }),
    fixedTools: Effect.undefined,
    report: Effect.succeed({ tools, failures: [], conflicts: [] }),
    tools: Effect.succeed(tools)
  })
  return scripted("Discovery", options, (observe) => Context.make(Discovery, observe(discovery)))
}
