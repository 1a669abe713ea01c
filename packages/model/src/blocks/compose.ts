import { add } from "@effect-grpo/compute/internal"
import type { Adding, Block } from "./Block.ts"

export const identity: Block = ({ arena }, x) => ({
  y: x,
  backward: (_, dy, into) => (into ? add(arena, into, dy) : dy)
})

/** second(first(x)). */
export const chain =
  (first: Block, second: Block): Block =>
  (pass, x) => {
    const inner = first(pass, x)
    const outer = second(pass, inner.y)
    return { y: outer.y, backward: (context, dy, into) => inner.backward(context, outer.backward(context, dy), into) }
  }

/** x + block(norm(x)). Its dx takes the place of `dy`, so one tensor carries the gradient down the whole stack. */
export const residual =
  (norm: Block, block: Adding): Block =>
  (pass, x) => {
    const { backward, y } = chain(norm, (_, normed) => block(pass, normed, x))(pass, x)
    return { y, backward: (context, dy, into) => backward(context, dy, into ? add(pass.arena, into, dy) : dy) }
  }
