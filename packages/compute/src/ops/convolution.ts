/**
 * A causal convolution of each channel by itself. y is [m][channels], x is the first columns of a tensor that may be
 * wider, and w, frozen, is [channels][width].
 *
 *   y[t] = Σⱼ w[j]·x[t − (width − 1) + j]
 *
 * The state is the last width − 1 rows of x. An invocation carries one channel through one run.
 */
import type { Arena, Device } from "../device/Device.ts"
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
      h${past} = input[row * p.stride + channel];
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
      output[(row - 1u) * p.stride + channel] = h${past};
    }
    if (run.start != NO_SLOT) { ${unroll(past, (j) => `${state("start", j)} += h${j};`)} }`
  return {
    name: forward ? "convolution" : "convolution backward",
    lanes,
    params: { channels: "u32", stride: "u32" },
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
  device: Device,
  waves: ReadonlyArray<Wave>,
  whole: Readonly<Record<"input" | "output" | "states" | "weight", Tensor>>
): void => {
  const { lanes } = device.tuning
  const { input, output, weight } = whole
  const [stride, channels] = forward ? [input.cols, output.cols] : [output.cols, input.cols]
  for (const { runs } of waves) {
    device.dispatch(kernel({ forward, lanes, width: (weight.rows * weight.cols) / channels }), {
      split: { runs },
      whole,
      params: { channels, stride },
      groups: (count) => count * ceilDiv(channels, lanes)
    })
  }
}

/** `states` is [slots][(width − 1) · channels]. */
export const convolution = (
  arena: Arena,
  scan: Scan,
  x: Tensor,
  channels: number,
  weight: Tensor,
  states: Tensor
): Tensor => {
  const output = arena.empty(x.rows, channels)
  convolve(true, arena.device, scan.waves, { input: x, weight, states, output })
  return output
}

/**
 * Fills the first columns of `dx`. `dStates` has the gradients of the states that the runs end in, and gains those of
 * the states they start from.
 */
export const convolutionBackward = (
  device: Device,
  scan: Scan,
  dy: Tensor,
  weight: Tensor,
  dStates: Tensor,
  dx: Tensor
): void => convolve(false, device, scan.backwardWaves, { input: dy, weight, states: dStates, output: dx })
