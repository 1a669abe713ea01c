/** Bridges to Effect AI, whose modules Effect marks as unstable. */
export * as ChatLanguageModel from "./ChatLanguageModel.ts"
export * as LanguageModelAgent from "./LanguageModelAgent.ts"
export * as OpenAiAgent from "./OpenAiAgent.ts"
export * as ToolkitTools from "./ToolkitTools.ts"
export * as Judge from "./Judge.ts"
export * as SimulatedUser from "./SimulatedUser.ts"
