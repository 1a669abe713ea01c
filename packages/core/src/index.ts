import "./oldNode.ts"

export * from "./Agent.ts"
export { Chat, type DemonstrationOptions, type MalformedCall, type Turn } from "./Chat.ts"
export type { Message, ToolCall, ToolResult, ToolSpec } from "./schema/messages.ts"
export * as Definition from "./Definition.ts"
export { Environment, type Episode, HeldOut } from "./Environment.ts"
export * from "./errors.ts"
export type { Comparison, EvaluationSummary } from "./schema/evaluation.ts"
export { type DeviceInfo, Gpu, type KernelVariants, type Precision } from "./Gpu.ts"
export * from "./Groups.ts"
export * as Json from "./Json.ts"
export * from "./Learner.ts"
export { type ModelFile, ModelFiles } from "./ModelFiles.ts"
export * from "./Policy.ts"
export * from "./Progress.ts"
export * from "./Reward.ts"
export {
  type EpisodeReward,
  type GroupContext,
  type GroupReward,
  NotScorable,
  RewardError,
  type RewardFunction,
  type RewardInput,
  type RewardPart,
  type WeightedReward
} from "./rewardFunctions.ts"
export * from "./RunStore.ts"
export { withCleanShutdown } from "./shutdown.ts"
export type * from "./StepResult.ts"
export * from "./Trainer.ts"
export type { GroupPlan, OnReply, PlaySettings, Task } from "./schema/plans.ts"
export type { LossSettings, LossType, Sampling, Truncation } from "./schema/settings.ts"
export type {
  CompletedTrajectory,
  Ending,
  FailedTrajectory,
  GrpoRow,
  Score,
  ScoredTrajectory,
  SequenceRecord,
  TokenRow,
  Trajectory,
  Transcript
} from "./schema/trajectories.ts"
