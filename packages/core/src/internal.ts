/** Shared by the other packages, and not exported to users. */
export { encodeMessage, encodeTool } from "./conversation.ts"
export { readModelText } from "./ModelFiles.ts"
export * from "./runFiles.ts"
export { endings } from "./trajectory.ts"
export * from "./episodeRules.ts"
export * from "./redaction.ts"
