import { createHash } from "node:crypto"

/** Of the parts in order. It takes them one at a time, so that a large data set is never one string. */
export const digest = <A>(parts: Iterable<A>, encode: (part: A) => string | Uint8Array): string => {
  const hash = createHash("sha256")
  for (const part of parts) hash.update(encode(part))
  return hash.digest("hex")
}

export const sha256 = (contents: string | Uint8Array): string => digest([contents], (whole) => whole)

export const hash32 = (text: string): number => Number.parseInt(sha256(text).slice(0, 8), 16)
