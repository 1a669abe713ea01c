/**
 * Products in which each row has its own expert's weight W[e][n][k]. The rows are sorted by expert:
 *
 *   forward    y[m][n] = Σₖ x[m][k]·W[e][n][k]      backward   dx[m][k] = Σₙ dy[m][n]·W[e][n][k]
 *
 * Only the device knows how many rows an expert has. So there is a workgroup for as many tiles as there could be, and
 * each finds its expert in `starts`, [experts + 1][1]. One that has no rows returns at once.
 */
import type { Arena } from "../../device/Device.ts"
import { ceilDiv, reshape, type Tensor } from "../../Tensor.ts"
import { type ExpertWeights, paddedRows, weightParams } from "../../Weight.ts"
import { loopFor } from "./choose.ts"
import { sliceLength } from "./fewRows.ts"
import { makeHalves, noExtras } from "./matmul.ts"
import { tileKernel } from "./tiles.ts"

const multiply =
  (forward: boolean) =>
  (arena: Arena, input: Tensor, weights: ExpertWeights, starts: Tensor): Tensor => {
    const { device } = arena
    const { cols, experts, parts, rows } = weights
    const [inputs, outputs] = forward ? [cols, rows] : [rows, cols]
    const output = arena.empty(input.rows, outputs)
    using scratch = device.arena()
    const halves = makeHalves(scratch, input)
    const active = Math.min(experts, input.rows)
    for (const part of parts) {
      const operands = { forward, dtype: part.dtype, aligned: rows % 8 === 0 && cols % 8 === 0, byExpert: true }
      const loop = loopFor(device, {
        operands,
        input: { rows: ceilDiv(input.rows, active), cols: inputs },
        outputs: active * outputs
      })
      const kernel = tileKernel([operands, loop])
      const tiles = Math.floor(input.rows / kernel.tileRows) + experts
      const ownExperts = part.rows / paddedRows(rows)
      device.dispatch(kernel, {
        // As one row, since the tiles cannot be cut into windows.
        split: { starts: reshape(starts, starts.rows) },
        whole: {
          ...(halves ? { input: halves.values, halfScales: halves.scales } : { input }),
          output,
          weight: part.view
        },
        params: {
          ...noExtras,
          ...weightParams(weights, part),
          inputs,
          inputStride: inputs,
          outputs,
          outputStride: outputs,
          slice: sliceLength(inputs),
          weightScale: part.halfScale,
          tiles,
          experts,
          firstExpert: part.first / paddedRows(rows),
          ownExperts,
          expertBlocks: paddedRows(rows) / paddedRows(1)
        },
        groups: () => tiles * ceilDiv(outputs, kernel.tileCols),
        work: (2 * input.rows * inputs * outputs * ownExperts) / experts
      })
    }
    return output
  }

export const expertMatmul = multiply(true)
export const expertMatmulBackward = multiply(false)
