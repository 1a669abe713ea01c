/** The flags that say what is played, and how it is rewarded. */
import { expandHome } from "@effect-grpo/core/internal"
import { Flag } from "effect/cli"
import { discovery, maybe, seconds, text, type Values } from "../flags.ts"
import { server } from "../serverFlags.ts"
import type { ServerFlags } from "./ors.ts"

export const mcp = maybe(text("mcp", "FILE"), "Take the tools from the servers of this mcpServers file")

const file = {
  tasks: maybe(text("tasks", "FILE"), "Take the tasks from JSON Lines, JSON, CSV, TSV or Parquet, in place of --env"),
  promptField: maybe(
    text("prompt-field", "NAME"),
    "The field with a task's text or messages (default: prompt, messages or question)"
  ),
  mcp
}

const reward = {
  reward: maybe(
    Flag.map(text("reward", "NAME|MODULE"), expandHome),
    "exact, contains, number or calls, which compare with a task's answer; or a module that exports a function"
  ),
  answerField: maybe(text("answer-field", "NAME"), "The field with that answer (default: answer)"),
  judge: maybe(
    text("judge", "MODEL|env"),
    "Have this model of --judge-url, or the ORS server, score each group's episodes"
  ),
  judgeUrl: maybe(text("judge-url", "URL"), "The judge's OpenAI-compatible server"),
  judgeRubric: maybe(text("judge-rubric", "FILE"), "What the judge should look for"),
  judgeKeyVariable: maybe(
    text("judge-api-key-variable", "NAME"),
    "The variable that holds that server's key (default: OPENAI_API_KEY)"
  )
}

/** Those of one environment, alone or in a mix. */
export const played = { server, discovery, file, reward }

/** Those that only training has. */
export const trained = {
  evalSplit: maybe(text("eval-split", "NAME"), "Evaluate on this split"),
  evalTasks: maybe(text("eval-tasks", "FILE"), "Evaluate on the tasks of this file"),
  callBonus: maybe(Flag.Finite("call-bonus"), "Add this to the reward for each of an episode's first 30 calls")
}

export const agent = {
  module: maybe(text("agent", "FILE"), "Have this module's function play each of --tasks, through OpenAI's API"),
  command: maybe(text("agent-command", "COMMAND"), "Have this shell command do so, and print its reward last"),
  timeout: maybe(seconds("agent-timeout"), "How long that agent has for an episode (default: 1800)")
}

export const mix = maybe(
  text("mix", "FILE"),
  "Play several environments: a YAML or JSON file with each one's flags and weight"
)

export interface TaskFlags {
  readonly server: ServerFlags
  readonly discovery: Values<typeof discovery>
  readonly file: Values<typeof file>
  readonly reward: Values<typeof reward>
  readonly trained?: Values<typeof trained> | undefined
  readonly agent?: (Values<typeof agent> & { readonly cwd?: string }) | undefined
}

export const hasAgent = (flags: Pick<TaskFlags, "agent">): boolean =>
  (flags.agent?.module ?? flags.agent?.command) !== undefined
