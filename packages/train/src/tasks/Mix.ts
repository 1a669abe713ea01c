/** Several environments in one run, each with its weight and its own reward. */
import {
  type CompletedTrajectory,
  Environment,
  type EnvironmentError,
  HeldOut,
  InputError,
  NotScorable,
  Reward,
  type Score,
  type Task
} from "@effect-grpo/core"
import { noScore, quote, snakeKeys } from "@effect-grpo/core/internal"
import { Context, Effect, Layer, Option, Record, type Scope } from "effect"

/** One environment of a mix. */
export interface Member<E = never, R = never> {
  /** It may provide a `Reward` too, in place of the outcome, and `HeldOut`. */
  readonly layer: Layer.Layer<Environment, E, R>
  /** Its share of the tasks that training takes, relative to the others'. 1 by default. */
  readonly weight?: number | undefined
}

type Members = Readonly<Record<string, Member<unknown, unknown>>>
type Layers<All extends Members> = All[keyof All]["layer"]

interface Built {
  readonly name: string
  readonly weight: number
  readonly environment: Environment["Service"]
  readonly heldOut: Environment["Service"] | undefined
  readonly reward: Reward["Service"]
}

const build = Effect.fnUntraced(function* <E, R>([name, { layer, weight = 1 }]: readonly [
  string,
  Member<E, R>
]): Effect.fn.Return<Built, E | InputError, R | Scope.Scope> {
  if (!/^[\w-]+$/.test(name) || !(weight > 0 && weight < Infinity)) {
    return yield* new InputError({
      message: `The mix has an environment "${quote(name)}" of weight ${weight}.`,
      remedy: "Name each with letters, digits, dashes and underscores, and give it a weight above 0."
    })
  }
  const services = yield* Layer.build(Layer.fresh(Layer.provideMerge(layer, Reward.layerOutcome)))
  const [environment, reward] = [Context.get(services, Environment), Context.get(services, Reward)]
  return { name, weight, environment, reward, heldOut: Option.getOrUndefined(Context.getOption(services, HeldOut)) }
})

const memberOf = (members: ReadonlyArray<Built>, { source }: Task): Built =>
  members.find(({ name }) => name === source?.name)!

/** As its own environment listed it. */
const ownTask = ({ source, spec }: Task): Task => ({ index: source!.index, spec })

/** The tasks are numbered through, so that an index names one task. */
const mixEnvironments = (members: ReadonlyArray<Built>): Environment["Service"] => {
  const tasksOf = ({ environment, name, weight }: Built): Effect.Effect<Array<Omit<Task, "index">>, EnvironmentError> =>
    Effect.map(environment.tasks, (tasks) =>
      tasks.map(({ index, spec }) => ({ spec, source: { name, weight, index } }))
    )
  const described = members.map(({ environment, name, weight }) => [
    name,
    { weight, ...snakeKeys(environment.description) }
  ])
  return {
    description: { mix: Object.fromEntries(described) },
    tasks: Effect.map(Effect.forEach(members, tasksOf), (all) => all.flat().map((task, index) => ({ index, ...task }))),
    open: (task) => memberOf(members, task).environment.open(ownTask(task))
  }
}

const mixRewards = (members: ReadonlyArray<Built>, heldOut: Environment["Service"] | undefined): Reward["Service"] => {
  const within = <A>(name: string, parts: Readonly<Record<string, A>>): Readonly<Record<string, A>> =>
    Record.mapKeys(parts, (part) => `${name}/${part}`)
  const named = (name: string, score: Score): Score => ({
    ...score,
    rewards: within(name, score.rewards),
    ...(score.reasons && { reasons: within(name, score.reasons) })
  })
  const asOwn = (trajectory: CompletedTrajectory): CompletedTrajectory => ({
    ...trajectory,
    task: ownTask(trajectory.task)
  })

  const scoreGroup: Reward["Service"]["scoreGroup"] = (episodes, context) => {
    const member = memberOf(members, episodes[0]!.task)
    if (!member.reward.scoreGroup) return Effect.succeed(episodes.map(() => noScore))
    const environment = context.environment === heldOut ? member.heldOut! : member.environment
    return Effect.map(member.reward.scoreGroup(episodes.map(asOwn), { ...context, environment }), (scores) =>
      scores instanceof NotScorable ? scores : scores.map((score) => named(member.name, score))
    )
  }
  return {
    weights: Object.assign({}, ...members.map(({ name, reward }) => within(name, reward.weights))),
    shaping: members.flatMap(({ name, reward }) => (reward.shaping ?? []).map((part) => `${name}/${part}`)),
    score: (trajectory) => {
      const { name, reward } = memberOf(members, trajectory.task)
      return Effect.map(reward.score(asOwn(trajectory)), (score) =>
        score instanceof NotScorable ? score : named(name, score)
      )
    },
    scoreGroup: members.some(({ reward }) => reward.scoreGroup) ? scoreGroup : undefined
  }
}

const make = Effect.fnUntraced(function* <E, R>(given: Readonly<Record<string, Member<E, R>>>) {
  const members = yield* Effect.forEach(Object.entries(given), build<E, R>)
  for (const { environment, name } of members) {
    if ((yield* environment.tasks).length > 0) continue
    return yield* new InputError({
      message: `The mix's "${name}" has no tasks.`,
      remedy: "Choose a split that has some."
    })
  }
  const apart = members.flatMap((member) => (member.heldOut ? { ...member, environment: member.heldOut } : []))
  const heldOut = apart.length > 0 ? mixEnvironments(apart) : undefined
  const services = Context.make(Environment, mixEnvironments(members)).pipe(
    Context.add(Reward, mixRewards(members, heldOut))
  )
  return heldOut ? Context.add(services, HeldOut, heldOut) : services
})

/** By name. It also provides `HeldOut` if any of them does. */
export const layer = <All extends Members>(
  members: All
): Layer.Layer<
  Environment | Reward,
  EnvironmentError | InputError | Layer.Error<Layers<All>>,
  Layer.Services<Layers<All>>
> =>
  Layer.effectContext(
    make(members as Readonly<Record<string, Member<Layer.Error<Layers<All>>, Layer.Services<Layers<All>>>>>)
  )
