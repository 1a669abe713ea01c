/** The proxy variables, as curl and Python read them, in the form that Node's agents take. */
import { Effect } from "effect"
import { variable } from "./credentials.ts"

/** A proxy cannot reach this machine's own servers, which include our containers. */
const loopback = ["localhost", ".localhost", "127.0.0.1", "127.0.0.0-127.255.255.255", "::1", "[::1]", "0.0.0.0"]

const inEitherCase = Effect.fnUntraced(function* (name: string) {
  return (yield* variable(name.toLowerCase())) ?? (yield* variable(name))
})

const proxyUrl = Effect.fnUntraced(function* (name: string) {
  const given = (yield* inEitherCase(name))?.trim()
  if (!given) return undefined
  const url = URL.parse(given.includes("://") ? given : `http://${given}`)
  if (url !== null && /^https?:$/.test(url.protocol)) return url.href
  // It is not quoted, since it may hold a password.
  yield* Effect.logWarning(`${name} is not the URL of an http or https proxy, so it is not used.`)
  return undefined
})

/** Undefined if no proxy is set. */
export const proxyEnv: Effect.Effect<Record<string, string | undefined> | undefined> = Effect.gen(function* () {
  const proxies = { HTTP_PROXY: yield* proxyUrl("HTTP_PROXY"), HTTPS_PROXY: yield* proxyUrl("HTTPS_PROXY") }
  const direct: ReadonlyArray<string> = (yield* inEitherCase("NO_PROXY"))?.match(/[^\s,]+/g) ?? []
  if ((!proxies.HTTP_PROXY && !proxies.HTTPS_PROXY) || direct.includes("*")) return undefined
  // To Node, a bare domain leaves out its subdomains.
  const withSubdomains = direct.flatMap((host) => (/^[a-z]/i.test(host) ? [host, `.${host}`] : host))
  return { ...proxies, NO_PROXY: [...loopback, ...withSubdomains].join() }
})
