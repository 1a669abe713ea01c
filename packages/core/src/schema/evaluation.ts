/** What an evaluation finds. `eval.json` has the same fields in snake case. */
import { Schema } from "effect"
import { endings } from "./trajectories.ts"

/** 95% confidence, with the tasks as the sample. Null for fewer than two. */
const Interval = Schema.NullOr(Schema.Tuple([Schema.Finite, Schema.Finite]))

const Comparison = Schema.Struct({
  /** The other evaluation. */
  name: Schema.String,
  /** The mean over their common tasks of this one's outcome less the other's. */
  difference: Schema.Finite,
  interval: Interval,
  /** How many of those tasks there are, and how many did better and worse. */
  tasks: Schema.Int,
  better: Schema.Int,
  worse: Schema.Int
})
/** One evaluation against another, paired by task. */
export type Comparison = typeof Comparison.Type

const figures = {
  /** The mean over `episodes`. */
  outcome: Schema.Finite,
  interval: Interval,
  /** The mean reward, if it is anything but the environment's own. */
  reward: Schema.optionalKey(Schema.Finite),
  /** How many episodes did not fail. */
  episodes: Schema.Int,
  tasks: Schema.Int,
  /** By k, the chance that at least one of k episodes of a task passes. */
  passAtK: Schema.Record(Schema.String, Schema.Finite),
  /** The share of tasks whose episodes differ in outcome. Only those give GRPO a signal. */
  mixedGroups: Schema.Finite
}

const Figures = Schema.Struct({ ...figures, against: Schema.optionalKey(Comparison) })
export type Figures = typeof Figures.Type

export const EvaluationSummary = Schema.Struct({
  ...figures,
  /** How many episodes ended each way. */
  endings: Schema.Record(Schema.Literals(endings), Schema.Int),
  /** Each task with an episode that did not fail. */
  byTask: Schema.Array(
    Schema.Struct({
      index: Schema.Int,
      episodes: Schema.Int,
      passed: Schema.Int,
      outcome: Schema.Finite,
      environment: Schema.optionalKey(Schema.String)
    })
  ),
  /** In a mix, the figures of each environment that has an episode that did not fail. */
  byEnvironment: Schema.optionalKey(Schema.Record(Schema.String, Figures)),
  /** How many steps the trainer had taken, if it evaluated. */
  step: Schema.optionalKey(Schema.Int),
  against: Schema.optionalKey(Comparison)
})
/** The figures of one evaluation. */
export type EvaluationSummary = typeof EvaluationSummary.Type

const fileKeys = { passAtK: "pass_at_k", mixedGroups: "mixed_groups" } as const

/** `eval.json`. */
export const EvalFile = Schema.Record(
  Schema.String,
  Schema.Struct({
    ...EvaluationSummary.fields,
    byEnvironment: Schema.optionalKey(Schema.Record(Schema.String, Figures.pipe(Schema.encodeKeys(fileKeys))))
  }).pipe(Schema.encodeKeys({ ...fileKeys, byTask: "by_task", byEnvironment: "by_environment" }))
)
