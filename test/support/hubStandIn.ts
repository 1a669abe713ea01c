import { once } from "node:events"
import { createServer } from "node:http"
import { buffer } from "node:stream/consumers"
import { afterAll } from "vitest"

const servers: Array<ReturnType<typeof createServer>> = []
afterAll(() => servers.forEach((server) => server.close().closeAllConnections()))

/** Takes uploads as the hub does: small files inside a commit, and weights through Git LFS. Files are kept as Latin-1. */
export const hubStandIn = async () => {
  const repositories: Record<string, { private: boolean; commits: Array<Record<string, string>> }> = {}
  const large = new Map<string, string>()
  const answer = (path: string, body: string, authorization?: string): [number, unknown] => {
    if (path.startsWith("/large/")) return [200, large.set(path.slice(7), body).size]
    if (authorization !== `Bearer ${variables.HF_TOKEN}`) return [401, { error: `Invalid ${authorization}` }]
    if (path === "/api/repos/create") {
      const { name, organization, visibility } = JSON.parse(body)
      if (repositories[`${organization}/${name}`]) return [409, { error: "It exists" }]
      repositories[`${organization}/${name}`] = { private: visibility === "private", commits: [] }
      return [200, {}]
    }
    if (path.endsWith("/objects/batch")) {
      const upload = ({ oid }) => ({ href: `${variables.HF_ENDPOINT}/large/${oid}` })
      return [
        200,
        {
          transfer: "basic",
          objects: JSON.parse(body).objects.map((one) => ({ ...one, actions: { upload: upload(one) } }))
        }
      ]
    }
    const [, name, action] = /^\/api\/models\/([^/]+\/[^/]+)\/(\w+)/.exec(path)!
    if (action === "revision") return [200, { id: name, private: repositories[name].private }]
    if (action === "preupload")
      return [
        200,
        {
          files: JSON.parse(body).files.map(({ path }) => ({
            path,
            uploadMode: /\.(gguf|safetensors)$/.test(path) ? "lfs" : "regular"
          }))
        }
      ]
    const files = body
      .trim()
      .split("\n")
      .slice(1)
      .map((line) => JSON.parse(line).value)
    repositories[name].commits.push(
      Object.fromEntries(files.map(({ content, oid, path }) => [path, oid ? large.get(oid) : atob(content)]))
    )
    return [200, { commitOid: "0", commitUrl: "" }]
  }
  const server = createServer(async (request, response) => {
    const [status, reply] = answer(
      request.url!,
      (await buffer(request)).toString("latin1"),
      request.headers.authorization
    )
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply))
  }).listen(0, "127.0.0.1")
  servers.push(server)
  await once(server, "listening")
  const variables = {
    HF_ENDPOINT: `http://127.0.0.1:${server.address().port}`,
    HF_TOKEN: "hf_stand_in",
    HF_HUB_OFFLINE: "0"
  }
  return { repositories, variables }
}
