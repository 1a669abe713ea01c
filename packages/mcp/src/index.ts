export type { Config, ServerConfig } from "./config.ts"
export { McpServers, type McpSession, type Options } from "./McpServers.ts"
