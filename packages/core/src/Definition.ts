/** An environment written in TypeScript. The same definition runs in this process or behind an ORS server. */
export { layer } from "./definition/layer.ts"
export { type Definition, isDefinition, make, type Options, type Secrets } from "./definition/make.ts"
export { fromPlain } from "./definition/plain.ts"
export { type MakeTool, type Tool, tool, type ToolContext, type ToolOptions } from "./definition/tool.ts"
export type { Output, ReplyOutput } from "./definition/toolOutput.ts"
export type { Eventually } from "./eventually.ts"
