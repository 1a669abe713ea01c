/**
 * A = (R − the group's mean) / (s + 1e-4), where s is the sample deviation of the group or of the whole batch; with
 * no scaling there is no division. A null reward joins no statistic and gets 0, and so does a group's only reward.
 */
import { type ComputeError, InputError, type RewardScaling } from "@effect-grpo/core"
import { Effect } from "effect"
import type { Arena, Device } from "../device/Device.ts"
import { elementwise } from "./elementwise.ts"

const kernel = elementwise({
  name: "advantages",
  params: { scaled: "u32" },
  // A span is the first reward of this one's group and one past its last, then the same for its deviation.
  bindings: { own: "read f32", spans: "read vec4u", rewards: "read f32", advantages: "write f32" },
  declarations: /* wgsl */ `
    // Measured from the first reward, so that equal rewards give exactly 0.
    fn meanAboveFirst(span: vec2u) -> f32 {
      var sum = 0.0;
      for (var j = span.x; j < span.y; j++) { sum += rewards[j] - rewards[span.x]; }
      return sum / f32(span.y - span.x);
    }
    fn deviation(span: vec2u) -> f32 {
      let mean = meanAboveFirst(span);
      var squares = 0.0;
      for (var j = span.x; j < span.y; j++) {
        let difference = rewards[j] - rewards[span.x] - mean;
        squares += difference * difference;
      }
      return sqrt(squares / f32(max(span.y - span.x, 2u) - 1u));
    }`,
  main: /* wgsl */ `
    let span = spans[i];
    let centred = own[i] - rewards[span.x] - meanAboveFirst(span.xy);
    advantages[i] = centred / select(1.0, deviation(span.zw) + 1e-4, p.scaled == 1u);`
})

const advantagesOf = async (
  arena: Arena,
  groups: ReadonlyArray<ReadonlyArray<number | null>>,
  scaling: RewardScaling
): Promise<ReadonlyArray<ReadonlyArray<number>>> => {
  const scored = groups.map((group) => group.filter((reward) => reward !== null))
  const rewards = arena.upload(Float32Array.from(scored.flat()))
  let end = 0
  const spans = scored.flatMap((group) => {
    const span = [end, (end += group.length)]
    return group.flatMap(() => [...span, ...(scaling === "batch" ? [0, rewards.rows] : span)])
  })
  const advantages = arena.empty(rewards.rows, 1)
  kernel(arena.device, {
    split: { advantages, own: rewards, spans: arena.indices(spans, 4) },
    whole: { rewards },
    params: { scaled: scaling === "none" ? 0 : 1 }
  })
  const values = await arena.device.read(advantages)
  let next = 0
  return groups.map((group) => group.map((reward) => (reward === null ? 0 : values[next++]!)))
}

/** The deviation squares the rewards, in f32. */
const largestReward = 1e15

export const groupAdvantagesOn = (
  device: Device,
  groups: ReadonlyArray<ReadonlyArray<number | null>>,
  scaling: RewardScaling
): Effect.Effect<ReadonlyArray<ReadonlyArray<number>>, ComputeError | InputError> => {
  const bad = groups.flat().filter((reward) => reward !== null && !(Math.abs(reward) <= largestReward))
  if (bad.length === 0) return device.run((arena) => advantagesOf(arena, groups, scaling))
  const remedy = "Give rewards within ±1e15, and null for an episode that has no score."
  return Effect.fail(new InputError({ message: `A reward is ${bad[0]}.`, remedy }))
}
