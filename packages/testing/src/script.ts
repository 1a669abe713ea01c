/** What all mocks share: they record their calls, and a test can delay or fail any of them. */
import { Context, Effect, Layer, Predicate, Record } from "effect"
import { type Call, Calls } from "./Calls.ts"

/** An error fails the call. An Effect runs first, and may wait or fail. Undefined lets the call through. */
export type Fault<E> = E | Effect.Effect<unknown, E> | undefined

type Hook<Member> =
  NonNullable<Member> extends Effect.Effect<unknown, infer E, unknown>
    ? () => Fault<E>
    : NonNullable<Member> extends (...args: infer Args) => Effect.Effect<unknown, infer E, unknown>
      ? (...args: Args) => Fault<E>
      : never

/** The options that every mock has. */
export interface Script<Members, E = never> {
  /** By member, what happens before it. It is given the call's arguments, and can fail only as that member can. */
  readonly before?:
    | { readonly [Name in keyof Members as [Hook<Members[Name]>] extends [never] ? never : Name]?: Hook<Members[Name]> }
    | undefined
  /** The Layer fails with this, as a real one does that cannot start. */
  readonly buildError?: E | undefined
}

/** The same members, recorded and under the script. */
export type Observe = <Members extends object>(members: Members) => Members

const observer =
  (service: string, calls: Calls["Service"], hooks: object): Observe =>
  (members) =>
    Record.map(members as Record<string, unknown>, (member, name) => {
      const hook = (hooks as Record<string, ((...args: Array<unknown>) => unknown) | undefined>)[name]
      const record = (args: Array<unknown>): unknown => calls.push({ name: `${service}.${name}`, args } as Call)
      const guard = <A, E, R>(effect: Effect.Effect<A, E, R>, args: Array<unknown>): Effect.Effect<A, unknown, R> =>
        Effect.suspend(() => {
          record(args)
          const fault = hook?.(...args)
          if (fault instanceof Error) return Effect.fail(fault)
          return Effect.isEffect(fault) ? Effect.andThen(fault as Effect.Effect<unknown, unknown>, effect) : effect
        })
      if (Effect.isEffect(member)) return guard(member, [])
      if (!Predicate.isFunction(member)) return member
      return (...args: Array<unknown>): unknown => {
        const result: unknown = member(...args)
        if (Effect.isEffect(result)) return guard(result, args)
        record(args)
        return result
      }
    }) as typeof members

export const scripted = <Services, E = never, R = never>(
  service: string,
  { before = {}, buildError }: { readonly before?: object | undefined; readonly buildError?: E | undefined },
  make: (observe: Observe) => Context.Context<Services> | Effect.Effect<Context.Context<Services>, E, R>
) =>
  Layer.effectContext(
    Calls.use((calls): Effect.Effect<Context.Context<Services>, E, R> => {
      if (buildError !== undefined) return Effect.fail(buildError)
      const made = make(observer(service, calls, before))
      return Context.isContext(made) ? Effect.succeed(made as Context.Context<Services>) : made
    })
  ).pipe(Layer.provideMerge(Calls.layer))
