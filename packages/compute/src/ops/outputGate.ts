/** Gated attention. Each head of `both`[m][heads][2][size] is a query and then a gate, and y = o·σ(gate). */
import type { Arena } from "../device/Arena.ts"
import type { Tensor } from "../Tensor.ts"
import { elementwise } from "./elementwise.ts"
import { sigmoid } from "./wgsl.ts"

const params = { size: "u32" } as const
const queryAt = /* wgsl */ `let query = i + i / p.size * p.size;`

const queries = elementwise({
  name: "take queries",
  params,
  bindings: { q: "write f32", both: "read f32" },
  main: /* wgsl */ `${queryAt} q[i] = both[query];`
})

const forward = elementwise({
  name: "output gate",
  params,
  bindings: { o: "read f32", both: "read f32", y: "write f32" },
  declarations: sigmoid,
  main: /* wgsl */ `${queryAt} y[i] = o[i] * sigmoid(both[query + p.size]);`
})

const joined = elementwise({
  name: "output gate backward",
  params,
  bindings: { y: "read f32", dy: "read f32", dq: "read f32", both: "read f32", dBoth: "write f32" },
  declarations: sigmoid,
  main: /* wgsl */ `
    ${queryAt}
    dBoth[query] = dq[i];
    dBoth[query + p.size] = dy[i] * y[i] * sigmoid(-both[query + p.size]);`
})

export const takeQueries = (arena: Arena, both: Tensor, size: number): Tensor => {
  const q = arena.empty(both.rows, both.cols / 2)
  queries(arena.device, { split: { q, both }, params: { size } })
  return q
}

/** It is linear in o, so given dy it gives do. */
export const gateOutput = (arena: Arena, o: Tensor, both: Tensor, size: number): Tensor => {
  const y = arena.empty(o.rows, o.cols)
  forward(arena.device, { split: { o, both, y }, params: { size } })
  return y
}

/** The gradient of `both`, from those of the gated output and of the queries. */
export const queriesAndGatesBackward = (
  arena: Arena,
  { both, y }: { readonly both: Tensor; readonly y: Tensor },
  size: number,
  dy: Tensor,
  dq: Tensor
): Tensor => {
  const dBoth = arena.empty(both.rows, both.cols)
  joined(arena.device, { split: { y, dy, dq, both, dBoth }, params: { size } })
  return dBoth
}
