export * as ChatSession from "./ChatSession.ts"
export * as OpenAiServer from "./OpenAiServer.ts"
export * as OwnAgent from "./OwnAgent.ts"
