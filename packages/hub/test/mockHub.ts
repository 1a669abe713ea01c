/** A hub on loopback. As on the real one, weights are in LFS, behind a redirect to another origin. */
import { Effect } from "effect"
import { createHash } from "node:crypto"
import { createServer, type RequestListener, type Server, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"

export const id = "acme/tiny"

const digest = (algorithm: string, ...parts: Array<string | Uint8Array>) =>
  parts.reduce((hash, part) => hash.update(part), createHash(algorithm)).digest("hex")
export const gitHash = (bytes: Buffer) => digest("sha1", `blob ${bytes.length}\0`, bytes)
export const lfsHash = (bytes: Buffer) => digest("sha256", bytes)

const close = (server: Server) =>
  Effect.sync(() => {
    server.close()
    server.closeAllConnections()
  })

const listen = (listener: RequestListener) =>
  Effect.acquireRelease(
    Effect.callback<Server>((resume) => {
      const server = createServer(listener).listen(0, "127.0.0.1", () => resume(Effect.succeed(server)))
    }),
    close
  ).pipe(
    Effect.map((server) => ({ url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop: close(server) }))
  )

export interface Seen {
  readonly server: "hub" | "storage"
  readonly path: string
  readonly range: string | undefined
  readonly authorization: string | undefined
}

export const mockHub = Effect.fnUntraced(function* (initial: Record<string, Buffer>) {
  const commits = new Map<string, Record<string, Buffer>>()
  const refs = new Map<string, string>()
  const seen: Array<Seen> = []
  const behaviour = {
    token: undefined as string | undefined,
    ranges: true,
    /** Answers with this status to everything. */
    status: undefined as number | undefined,
    /** Answers the next requests with 429, and these headers. */
    limits: [] as Array<Record<string, string>>,
    /** Sends a weights file's body. */
    send: (response: ServerResponse, bytes: Buffer): void => void response.end(bytes)
  }
  const push = (files: Record<string, Buffer>, ref = "main") => {
    const commit = digest("sha1", String(commits.size))
    commits.set(commit, files)
    refs.set(ref, commit)
    return commit
  }
  const isLfs = (name: string) => name.endsWith(".safetensors")

  const storage = yield* listen(({ headers: { authorization, range }, url }, response) => {
    seen.push({ server: "storage", path: url!, range, authorization })
    const [, commit, name] = url!.split("/")
    const from = behaviour.ranges ? Number(/\d+/.exec(range ?? "0")![0]) : 0
    behaviour.send(response.writeHead(from > 0 ? 206 : 200), commits.get(commit!)![name!]!.subarray(from))
  })

  const hub: { url: string; stop: Effect.Effect<void> } = yield* listen(
    ({ headers: { authorization, range }, url }, response) => {
      seen.push({ server: "hub", path: url!, range, authorization })
      const refuse = (status: number) => void response.writeHead(status).end(`You sent ${authorization}`)
      const { pathname, searchParams } = new URL(url!, hub.url)
      const route = new RegExp(`^(?:/api/models)?/${id}/(revision|tree|resolve)/([^/]+)/?(.*)`).exec(pathname)
      if (behaviour.limits.length > 0) return void response.writeHead(429, behaviour.limits.shift()).end()
      if (behaviour.status) return refuse(behaviour.status)
      if (!route || (behaviour.token && authorization !== `Bearer ${behaviour.token}`)) return refuse(401)
      const [action, revision, name] = route.slice(1).map(decodeURIComponent) as [string, string, string]
      const commit = refs.get(revision) ?? revision
      const files = commits.get(commit)
      if (!files) return refuse(404)
      if (action === "revision") return void response.end(JSON.stringify({ sha: commit }))
      if (action === "resolve" && !isLfs(name)) return void response.end(files[name])
      if (action === "resolve")
        return void response.writeHead(302, { location: `${storage.url}/${commit}/${name}` }).end()

      const entries = Object.entries(files).map(([path, bytes]) => ({
        type: "file",
        path,
        size: bytes.length,
        oid: gitHash(isLfs(path) ? Buffer.from("pointer") : bytes),
        lfs: isLfs(path) ? { oid: lfsHash(bytes), size: bytes.length } : undefined
      }))
      const cursor = Number(searchParams.get("cursor"))
      if (cursor + 2 < entries.length)
        response.setHeader("link", `<${hub.url}${pathname}?cursor=${cursor + 2}>; rel="next"`)
      response.end(JSON.stringify(entries.slice(cursor, cursor + 2)))
    }
  )

  return { ...hub, commit: push(initial), push, seen, behaviour }
})
