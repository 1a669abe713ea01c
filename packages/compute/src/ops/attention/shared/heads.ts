/** How the kernels of the `shared` family address tensors of heads, in vectors of four values whatever the size. */
import { type Binding, unroll } from "../../../Kernel.ts"
import { quadElement, quadReader } from "../../wgsl.ts"
import { headCounts, headOf, headParams } from "../family.ts"
import type { Heads } from "../types.ts"

/** `scale` is 1 / √d, and `scoreScale` also turns a score to base 2. */
export const sizeParams = { ...headParams, size: "u32", vectors: "u32", scale: "f32", scoreScale: "f32" } as const

export const sizesOf = (heads: Heads): Record<keyof typeof sizeParams, number> => ({
  ...headCounts(heads),
  size: heads.size,
  vectors: Math.ceil(heads.size / 4),
  scale: 1 / Math.sqrt(heads.size),
  scoreScale: Math.LOG2E / Math.sqrt(heads.size)
})

export interface HeadBindings {
  readonly bindings: Readonly<Record<string, Binding>>
  readonly declarations: string
}

/** `NAMEAt(head, vector)` reads four values, with zeros past the head's end. `NAMEPut` writes those that exist. */
export const headBindings = (aligned: boolean, tensors: Readonly<Record<string, "read" | "write">>): HeadBindings => {
  const reader = (name: string): string => /* wgsl */ `
    ${quadReader(name, "p.size", aligned)}
    fn ${name}At(head: u32, vector: u32) -> vec4f { return ${name}4(head * p.size, 4u * vector); }`
  const putValue = (name: string, c: number): string =>
    `if (4u * vector + ${c}u < p.size) { ${name}[head * p.size + 4u * vector + ${c}u] = values[${c}]; }`
  const writer = (name: string): string => /* wgsl */ `
    fn ${name}Put(head: u32, vector: u32, values: vec4f) {
      ${aligned ? `${name}[head * p.vectors + vector] = values;` : unroll(4, (c) => putValue(name, c))}
    }`
  const entries = Object.entries(tensors)
  return {
    bindings: Object.fromEntries(entries.map(([name, access]) => [name, `${access} ${quadElement(aligned)}` as const])),
    declarations:
      headOf + entries.map(([name, access]) => reader(name) + (access === "write" ? writer(name) : "")).join("")
  }
}
