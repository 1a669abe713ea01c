/** The official SDK's server, speaking only the era without a handshake. */
import { McpServer } from "@modelcontextprotocol/server"
import { serveStdio } from "@modelcontextprotocol/server/stdio"

export const makeServer = () => {
  const server = new McpServer({ name: "modern", version: "1" })
  server.registerTool("era", {}, () => ({ content: [{ type: "text", text: "modern" }] }))
  return server
}

if (import.meta.main) serveStdio(makeServer, { legacy: "reject" })
