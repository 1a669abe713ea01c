/**
 * A causal convolution of each channel by itself. x and y are [m][channels], and w, frozen, is [channels][width].
 *
 *   y[t] = Σⱼ w[j]·x[t − (width − 1) + j]
 *
 * The state is the last width − 1 rows of x. An invocation carries one channel through one run.
 */
import type { Arena } from "../device/Arena.ts"
import { unroll, variants } from "../Kernel.ts"
import { ceilDiv, type Tensor } from "../Tensor.ts"
import { runDeclarations, type Scan, type Wave } from "./scan.ts"

interface Variant {
  readonly forward: boolean
  readonly lanes: number
  readonly width: number
}

const kernel = variants(({ forward, lanes, width }: Variant) => {
  const past = width - 1
  const state = (slot: string, j: number): string => `states[(run.${slot} * ${past}u + ${j}u) * p.channels + channel]`
  // h0 is the oldest input in reach. Going backward, each h is the gradient that its input has gathered so far.
  const forwardScan = /* wgsl */ `
    if (run.start != NO_SLOT) { ${unroll(past, (j) => `h${j} = ${state("start", j)};`)} }
    for (var row = run.first; row < run.end; row++) {
      h${past} = input[row * p.channels + channel];
      var sum = 0.0;
      ${unroll(width, (j) => `sum = fma(w${j}, h${j}, sum);`)}
      output[row * p.channels + channel] = sum;
      ${unroll(past, (j) => `h${j} = h${j + 1};`)}
    }
    if (run.finish != NO_SLOT) { ${unroll(past, (j) => `${state("finish", j)} = h${j};`)} }`
  const backwardScan = /* wgsl */ `
    if (run.finish != NO_SLOT) { ${unroll(past, (j) => `h${j} = ${state("finish", j)};`)} }
    for (var row = run.end; row > run.first; row--) {
      let dy = input[(row - 1u) * p.channels + channel];
      ${unroll(past, (j) => `h${past - j} = fma(w${past - j}, dy, h${past - j - 1});`)}
      h0 = w0 * dy;
      output[(row - 1u) * p.channels + channel] = h${past};
    }
    if (run.start != NO_SLOT) { ${unroll(past, (j) => `${state("start", j)} += h${j};`)} }`
  return {
    name: forward ? "convolution" : "convolution backward",
    lanes,
    params: { channels: "u32" },
    bindings: { runs: "read vec4u", weight: "read f32", input: "read f32", states: "write f32", output: "write f32" },
    declarations: runDeclarations,
    main: /* wgsl */ `
      let tiles = (p.channels + LANES - 1u) / LANES;
      let run = runAt(group / tiles);
      let channel = group % tiles * LANES + lane;
      if (channel >= p.channels) { return; }
      ${unroll(width, (j) => `let w${j} = weight[channel * ${width}u + ${j}u]; var h${j} = 0.0;`)}
      ${forward ? forwardScan : backwardScan}`
  }
})

const convolve = (
  forward: boolean,
  arena: Arena,
  waves: ReadonlyArray<Wave>,
  input: Tensor,
  weight: Tensor,
  states: Tensor
): Tensor => {
  const { lanes } = arena.device.tuning
  const output = arena.empty(input.rows, input.cols)
  for (const { runs } of waves) {
    arena.device.dispatch(kernel({ forward, lanes, width: (weight.rows * weight.cols) / input.cols }), {
      split: { runs },
      whole: { weight, input, states, output },
      params: { channels: input.cols },
      groups: (count) => count * ceilDiv(input.cols, lanes)
    })
  }
  return output
}

/** `states` is [slots][(width − 1) · channels]. */
export const convolution = (arena: Arena, scan: Scan, x: Tensor, weight: Tensor, states: Tensor): Tensor =>
  convolve(true, arena, scan.waves, x, weight, states)

/** `dStates` has the gradients of the states that the runs end in, and gains those of the states they start from. */
export const convolutionBackward = (arena: Arena, scan: Scan, dy: Tensor, weight: Tensor, dStates: Tensor): Tensor =>
  convolve(false, arena, scan.waves.toReversed(), dy, weight, dStates)
