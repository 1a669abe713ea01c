/** The workers that are ready, and whose turn it is to have one. */
import { Deferred, Effect, Exit, type Scope } from "effect"

export interface Member {
  readonly groupsAtOnce: number
}

interface Request<M> {
  readonly preferred: M | undefined
  readonly granted: Deferred.Deferred<M>
  member?: M
}

export class Pool<M extends Member> {
  /** How many groups each has in hand. */
  readonly #loads = new Map<M, number>()
  readonly #waiting = new Set<Request<M>>()

  get size(): number {
    return this.#loads.size
  }

  /** The member is in the pool until the scope closes. */
  add(member: M): Effect.Effect<void, never, Scope.Scope> {
    return Effect.acquireRelease(
      this.#changing(() => this.#loads.set(member, 0)),
      () => this.#changing(() => this.#loads.delete(member))
    )
  }

  /** The least busy member with room, in order of asking. While `preferred` is in the pool, no other will do. */
  take(preferred?: M): Effect.Effect<M, never, Scope.Scope> {
    return Effect.suspend(() => {
      const request: Request<M> = { preferred, granted: Deferred.makeUnsafe() }
      const withdraw = this.#changing(() => {
        this.#waiting.delete(request)
        if (request.member) this.#addLoad(request.member, -1)
      })
      return Effect.andThen(
        Effect.acquireRelease(
          this.#changing(() => this.#waiting.add(request)),
          () => withdraw
        ),
        Deferred.await(request.granted)
      )
    })
  }

  #addLoad(member: M, change: number): void {
    if (this.#loads.has(member)) this.#loads.set(member, this.#loads.get(member)! + change)
  }

  #changing(change: () => unknown): Effect.Effect<void> {
    return Effect.sync(() => {
      change()
      // Waking a fiber may run it at once, so the books are closed before any is woken.
      for (const { granted, member } of this.#assign()) Deferred.doneUnsafe(granted, Exit.succeed(member!))
    })
  }

  #assign(): ReadonlyArray<Request<M>> {
    const served: Array<Request<M>> = []
    let free = this.#free()
    for (const request of this.#waiting) {
      if (free.length === 0) break
      const { preferred } = request
      const member = preferred && this.#loads.has(preferred) ? free.find((one) => one === preferred) : free[0]
      if (member === undefined) continue
      this.#waiting.delete(request)
      this.#addLoad(member, 1)
      served.push(Object.assign(request, { member }))
      free = this.#free()
    }
    return served
  }

  #free(): ReadonlyArray<M> {
    return [...this.#loads]
      .filter(([member, load]) => load < member.groupsAtOnce)
      .sort(([, a], [, b]) => a - b)
      .map(([member]) => member)
  }
}
