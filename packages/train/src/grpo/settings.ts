import { grpoSettings } from "@effect-grpo/core/internal"
import { Schema } from "effect"

export const Settings = Schema.Struct({ ...grpoSettings })

export type Resolved = typeof Settings.Type & { readonly maxSteps: number }
