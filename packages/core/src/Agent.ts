import { Context, type Effect, type Option, type Scope } from "effect"
import type { Turn } from "./Chat.ts"
import type { Message, ToolSpec } from "./schema/messages.ts"
import type { ChatError, ComputeError, ContextOverflow, InputError, LanguageModelError } from "./errors.ts"
import type { SampleKey } from "./Policy.ts"
import type { Task } from "./schema/plans.ts"
import type { Sampling } from "./schema/settings.ts"
import type { Trajectory, Transcript } from "./schema/trajectories.ts"

/** Why an agent could not give a turn. */
export type AgentError = ChatError | ComputeError | ContextOverflow | InputError | LanguageModelError

/** What an agent is told before an episode's first turn. */
export interface ConversationOptions extends Sampling {
  readonly key: SampleKey
  readonly tools: ReadonlyArray<ToolSpec>
  /** The most tokens after the prompt, sampled and tool tokens together. */
  readonly maxCompletionLength: number
  /** The most characters of one result that the model sees. */
  readonly maxToolResultLength: number
}

/** A turn, and what its episode must know about it. */
export interface AgentTurn extends Turn {
  /** The turn ran out of tokens before the model ended it. */
  readonly clipped: boolean
  /** The new messages as the model saw them, with long results cut. Absent if it saw them whole. */
  readonly shown?: ReadonlyArray<Message> | undefined
}

/** The agent's side of one episode. */
export interface Conversation {
  /**
   * Takes the messages that are new, first the prompt and then each round's results or a nudge, and gives the next
   * turn. None when even cut results leave no room for one; a prompt that leaves none is a `ContextOverflow`.
   */
  readonly next: (messages: ReadonlyArray<Message>) => Effect.Effect<Option.Option<AgentTurn>, AgentError>
  readonly transcript: Effect.Effect<Transcript>
}

/** Messages and tools to the next turn. */
export class Agent extends Context.Service<
  Agent,
  {
    /** The name of a model that is not the `Learner`'s, for the run's record. */
    readonly model?: string | undefined
    /** The description of the `Chat` that writes its prompts, if one does. */
    readonly chat?: Readonly<Record<string, unknown>> | undefined
    readonly open: (options: ConversationOptions) => Effect.Effect<Conversation, AgentError, Scope.Scope>
    /** An agent with its own loop and tools plays whole episodes, in place of `open` and `Environment.open`. */
    readonly play?:
      | ((
          task: Task,
          options: Omit<ConversationOptions, "maxToolResultLength" | "tools">
        ) => Effect.Effect<Trajectory, AgentError>)
      | undefined
  }
>()("effect-grpo/Agent") {}
