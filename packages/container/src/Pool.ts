/** Shares sessions among the containers that are up. One that finds no room waits for it. */
import { EnvironmentError } from "@effect-grpo/core"
import type { TaskAddress } from "@effect-grpo/core/internal"
import { Deferred, Effect, type Scope } from "effect"

export interface Member {
  readonly url: string
  readonly isGone: () => boolean
}

interface Entry extends Member {
  /** The task of each open session. */
  readonly sessions: Array<string>
}

export interface Limits {
  readonly replicas: number
  readonly sessionsPerContainer: number
  readonly sessionsPerTask: number
}

export class Pool {
  readonly #limits: Limits
  readonly #entries = new Set<Entry>()
  readonly #retired: Array<string> = []
  #changed = Deferred.makeUnsafe<void>()

  constructor(limits: Limits) {
    this.#limits = limits
  }

  /** Gives the function that takes the container out again. */
  add(url: string): () => void {
    const entry: Entry = { url, sessions: [], isGone: () => !this.#entries.has(entry) }
    this.#entries.add(entry)
    this.#announce()
    return () => void this.#entries.delete(entry)
  }

  /** A replica will not come back. When none will, leases fail instead of waiting. */
  retire(why: string): void {
    this.#retired.push(why)
    this.#announce()
  }

  /** Without a task it is for a question, which takes no room. */
  lease(task?: TaskAddress): Effect.Effect<Member, EnvironmentError, Scope.Scope> {
    const key = task && JSON.stringify([task.envName, task.split, task.index])
    return Effect.uninterruptibleMask((restore) => {
      const attempt: Effect.Effect<Member, EnvironmentError, Scope.Scope> = Effect.suspend(() => {
        const [entry] = [...this.#entries]
          .filter((one) => this.#hasRoom(one, key))
          .sort((a, b) => a.sessions.length - b.sessions.length)
        if (entry !== undefined) return Effect.as(key === undefined ? Effect.void : this.#occupy(entry, key), entry)
        if (this.#retired.length < this.#limits.replicas)
          return Effect.andThen(restore(Deferred.await(this.#changed)), attempt)
        return new EnvironmentError({
          reason: "Unreachable",
          message: `No container is left. ${this.#retired.at(-1)}`,
          remedy: "Read the container's log in the warnings, or allow more restarts."
        })
      })
      return attempt
    })
  }

  #hasRoom({ sessions }: Entry, key: string | undefined): boolean {
    const { sessionsPerContainer, sessionsPerTask } = this.#limits
    return (
      key === undefined ||
      (sessions.length < sessionsPerContainer && sessions.filter((other) => other === key).length < sessionsPerTask)
    )
  }

  #occupy({ sessions }: Entry, key: string): Effect.Effect<void, never, Scope.Scope> {
    sessions.push(key)
    return Effect.addFinalizer(() =>
      Effect.sync(() => {
        sessions.splice(sessions.indexOf(key), 1)
        this.#announce()
      })
    )
  }

  #announce(): void {
    const changed = this.#changed
    this.#changed = Deferred.makeUnsafe()
    Deferred.doneUnsafe(changed, Effect.void)
  }
}
