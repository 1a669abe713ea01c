import "./oldNode.ts"

export * from "./Agent.ts"
export { Chat, type MalformedCall, type Turn } from "./Chat.ts"
export type { Message, TokenRow, ToolCall, ToolResult, ToolSpec } from "./schema/messages.ts"
export * as Definition from "./Definition.ts"
export { Environment, type Episode, HeldOut, type Task } from "./Environment.ts"
export * from "./errors.ts"
export type { Comparison, EvaluationSummary } from "./schema/evaluation.ts"
export { type DeviceInfo, Gpu, type KernelVariants, type Precision } from "./Gpu.ts"
export * from "./Groups.ts"
export * as Json from "./Json.ts"
export * from "./Learner.ts"
export type { GrpoRow, LossSettings, LossType } from "./losses.ts"
export { type ModelFile, ModelFiles } from "./ModelFiles.ts"
export * from "./Policy.ts"
export * from "./Progress.ts"
export * from "./Reward.ts"
export * from "./RunStore.ts"
export * from "./Trainer.ts"
export type {
  CompletedTrajectory,
  Ending,
  FailedTrajectory,
  Score,
  ScoredTrajectory,
  Trajectory,
  Transcript
} from "./schema/trajectories.ts"
