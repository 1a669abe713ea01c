/** The reward's flags to its Layer. */
import { Judge, OpenAiAgent } from "@effect-grpo/ai"
import { type EnvironmentError, type GroupReward, InputError, Reward, type RewardPart } from "@effect-grpo/core"
import { readText } from "@effect-grpo/core/internal"
import { Discovery, OpenReward } from "@effect-grpo/ors"
import { AnswerReward } from "@effect-grpo/train"
import { Effect, Layer, type Scope } from "effect"
import { answerKindOf } from "./check.ts"
import { hasAgent, type TaskFlags } from "./flags.ts"
import { loadReward, nameOfModule } from "./modules.ts"
import { secretVariable } from "./ors.ts"

type Parts = Readonly<Record<string, RewardPart<unknown>>>

const rewardedCalls = 30

const outcome: Parts = { outcome: { score: Reward.outcome } }

const bonus = (weight: number | undefined): Parts =>
  weight === undefined ? {} : { calls: { score: Reward.calls(rewardedCalls), weight, shaping: true } }

export const outcomeLayer = (callBonus: number | undefined): Layer.Layer<Reward> =>
  Reward.layerWeighted({ ...outcome, ...bonus(callBonus) })

export const answerRewardOf = ({ answerField, reward }: TaskFlags["reward"]): AnswerReward.AnswerReward | undefined => {
  const kind = answerKindOf(reward)
  return kind && AnswerReward.make(kind, answerField)
}

/** `outcome`, `calls` and `judge` name other parts. */
const partName = (name: string): string => (/^(outcome|calls|judge)$/.test(name) ? `${name}_reward` : name)

const ownParts = Effect.fnUntraced(function* (
  flags: TaskFlags["reward"],
  reward: string
): Effect.fn.Return<Parts, InputError> {
  const answer = answerRewardOf(flags)
  if (answer) return { [partName(reward) + (flags.answerField ? `_${flags.answerField}` : "")]: answer }
  const { score, scoreGroup } = yield* loadReward(reward)
  const name = nameOfModule(reward)
  return { ...(score && { [partName(name)]: { score } }), ...(scoreGroup && { [`${name}_group`]: { scoreGroup } }) }
})

const remedies = { unreadable: "Give the path of a text file.", malformed: "Save it as text, in UTF-8." }

const judgeOf = Effect.fnUntraced(function* (
  { judgeKeyVariable, judgeRubric, judgeUrl: baseUrl }: TaskFlags["reward"],
  model: string
): Effect.fn.Return<GroupReward, EnvironmentError | InputError, Scope.Scope> {
  if (baseUrl === undefined) {
    const discovery = yield* Effect.orDie(Effect.flatMap(Effect.serviceOption(Discovery), Effect.fromOption))
    return yield* Effect.provideService(OpenReward.judge, Discovery, discovery)
  }
  const rubric = judgeRubric === undefined ? undefined : yield* readText({ noun: "rubric", remedies }, judgeRubric)
  if (rubric?.trim() === "")
    return yield* new InputError({
      message: `The rubric ${judgeRubric} is empty.`,
      remedy: "Say what makes an episode good."
    })
  const apiKey = judgeKeyVariable === undefined ? undefined : yield* secretVariable(judgeKeyVariable)
  return yield* Judge.make(OpenAiAgent.layer({ baseUrl, model, apiKey }), { rubric })
})

/** `--reward` takes the place of the outcome. A judge and a bonus for calls are added to either. */
export const rewardLayer = Effect.fnUntraced(function* ({ agent, file, reward: flags, trained }: TaskFlags) {
  const { judge, reward } = flags
  const unrewarded = file.tasks === undefined || hasAgent({ agent }) ? outcome : {}
  const parts: Parts = {
    ...(reward === undefined ? unrewarded : yield* ownParts(flags, reward)),
    ...(judge !== undefined && { judge: { scoreGroup: yield* judgeOf(flags, judge), shaping: reward !== undefined } }),
    ...bonus(trained?.callBonus)
  }
  return Reward.layerWeighted(parts)
}, Layer.unwrap)
