export * as ChatTemplate from "./ChatTemplate.ts"
