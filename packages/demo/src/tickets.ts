/** Generated tickets. Each names three people, in any order. The two splits have no person in common. */
import { Array as Arr, Effect, Random } from "effect"

export const roles = ["owner", "reporter", "tester"] as const

export interface Ticket {
  readonly text: string
  readonly owner: string
}

const trainPeople =
  `Adam Alex Anna Ben Bob Carl Charles Dan David Emily Frank George Jack James Jane John Kim Lee Mark Mary
Michael Paul Ray Richard Rose Sam Thomas Tim William`.split(/\s/)
const testPeople = "Alice Daniel Henry Joseph Lily Maria Martin Max Peter Robert Sarah Tom".split(" ")

export const people: ReadonlyArray<string> = [...trainPeople, ...testPeople]

/** People take turns as the owner, and the owner takes turns in each place, so no name or place beats chance. */
const compose = (names: ReadonlyArray<string>, count: number): ReadonlyArray<Ticket> =>
  Effect.runSync(
    Random.withSeed(
      Effect.forEach(Arr.range(0, count - 1), (index) =>
        Effect.gen(function* () {
          const turn = index % names.length
          const owner = names[turn]!
          const others = (yield* Random.shuffle(names.filter((name) => name !== owner))).slice(0, 2)
          const fields = yield* Random.shuffle(others.map((name, at) => `${roles[at + 1]}: ${name}`))
          const place = (turn + Math.floor(index / names.length)) % 3
          return { text: fields.toSpliced(place, 0, `owner: ${owner}`).join(", "), owner }
        })
      ),
      "tickets"
    )
  )

export const trainTickets: ReadonlyArray<Ticket> = compose(trainPeople, 261)
export const testTickets: ReadonlyArray<Ticket> = compose(testPeople, 72)
