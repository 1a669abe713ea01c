/**
 * Products with a frozen weight W[n][k]:
 *
 *   forward    y[m][n]  = Σₖ x[m][k]·W[n][k]  + Σᵣ low[m][r]·B[n][r]  + bias[n]
 *   backward   dx[m][k] = Σₙ dy[m][n]·W[n][k] + Σᵣ low[m][r]·A[r][k]
 *
 * The second sum is LoRA's wide half, done here because the output is already in registers. An invocation owns a tile
 * of rows × 8 columns and adds in index order, so a row's result depends on neither its batch nor the tile.
 */
import type { Arena } from "../device/Arena.ts"
import type { MatmulTile } from "../device/tuning.ts"
import { unroll, variants } from "../Kernel.ts"
import { ceilDiv, type Tensor } from "../Tensor.ts"
import { type Dtype, type Weight, weightParams, weightParamTypes, weightReader } from "../Weight.ts"
import { nearIndex, quadElement, quadReader } from "./wgsl.ts"

export interface Extras {
  /** `low` is [m][r], and `factor` is B going forward and A going backward. */
  readonly lora?: { readonly low: Tensor; readonly factor: Tensor } | undefined
  readonly bias?: Tensor | undefined
  /** Adds the product to this tensor instead of making a new one. */
  readonly into?: Tensor | undefined
}

interface Variant {
  readonly forward: boolean
  readonly dtype: Dtype
  readonly aligned: boolean
  readonly tile: MatmulTile
}

const pick = (chunk: string, index: number): string => `${chunk}.${index < 4 ? "low" : "high"}[${index % 4}]`

/** Row i's eight sums grow by `a` times the eight values in `left` and `right`. */
const multiplyAdd = (i: number, a: string, left: string, right: string): string =>
  `left${i} = fma(vec4f(${a}), ${left}, left${i}); right${i} = fma(vec4f(${a}), ${right}, right${i});`

/**
 * Each row has its own `if`, even though only the last tile is ragged. Without the branch LLVM interleaves the rows and
 * spills every sum, at half the speed.
 */
const eachRow = (tile: MatmulTile, body: (i: number) => string): string =>
  unroll(tile.rows, (i) => `if (${i}u < rowsLeft) {\n${body(i)}\n}`)

/** Reads an 8 × 8 block of W into registers, and the inputs at addresses that are uniform across the lanes. */
const registerLoop = ({ aligned, forward, tile }: Variant): string => {
  const outputs = (k: number, half: number): string =>
    `vec4f(${unroll(4, (c) => (forward ? pick(`w${4 * half + c}`, k) : pick(`w${k}`, 4 * half + c)), ", ")})`
  const inputs = (i: number): string =>
    aligned
      ? `let at = ${nearIndex(`quad + ${i}u * quadStride`)}; let a = Chunk(input[at], input[at + 1u]);`
      : `let at = start + ${i}u * p.inputStride; let a = Chunk(input4(at, k), input4(at, k + 4u));`
  const rowStep = (i: number): string => /* wgsl */ `
    ${inputs(i)}
    ${unroll(8, (k) => multiplyAdd(i, pick("a", k), outputs(k, 0), outputs(k, 1)))}`
  return /* wgsl */ `
    let start = row * p.inputStride + p.inputFirst;
    let quadStride = p.inputStride / 4u;
    for (var k = 0u; k < p.inputs; k += 8u) {
      // Outside the rows' branches this stays a scalar. Inside, each would fetch it from a vector again.
      let quad = (start + k) / 4u;
      ${unroll(8, (j) => `let w${j} = ${forward ? `chunk(col + ${j}u, k / 8u)` : `chunk(k + ${j}u, col / 8u)`};`)}
      ${eachRow(tile, rowStep)}
    }`
}

/** How far along the summed index the shared tiles reach. */
const depth = 16

const sharedTiles = ({ tile }: Variant): string => /* wgsl */ `
  const TILE_ROWS = ${tile.rows * tile.down}u;
  var<workgroup> inputTile: array<array<vec4f, TILE_ROWS>, ${depth / 4}>;
  // Left halves come before right halves, so that neighbouring lanes read neighbouring banks.
  var<workgroup> weightTile: array<array<vec4f, ${2 * tile.across}>, ${depth}>;`

/** The workgroup stages both operands in shared memory, then each invocation multiplies from there. */
const sharedLoop = ({ forward, tile }: Variant): string => {
  const stageWeights = forward
    ? /* wgsl */ `
      for (var i = lane; i < ${(depth / 8) * 2 * tile.across}u; i += LANES) {
        let quad = i % ${2 * tile.across}u;
        let step = i / ${2 * tile.across}u * 8u;
        ${unroll(4, (j) => `let w${j} = chunk(firstCol + 4u * quad + ${j}u, (k + step) / 8u);`)}
        let at = quad / 2u + quad % 2u * ${tile.across}u;
        ${unroll(8, (k) => `weightTile[step + ${k}u][at] = vec4f(${unroll(4, (j) => pick(`w${j}`, k), ", ")});`)}
      }`
    : /* wgsl */ `
      for (var i = lane; i < ${depth * tile.across}u; i += LANES) {
        let step = i / ${tile.across}u;
        let at = i % ${tile.across}u;
        let w = chunk(k + step, firstCol / 8u + at);
        weightTile[step][at] = w.low;
        weightTile[step][at + ${tile.across}u] = w.high;
      }`
  const step = (quad: number, c: number): string => /* wgsl */ `{
    let w = Chunk(weightTile[${4 * quad + c}][x], weightTile[${4 * quad + c}][x + ${tile.across}u]);
    ${unroll(tile.rows, (i) => multiplyAdd(i, `a${i}[${c}]`, "w.low", "w.high"))}
  }`
  // The last tile may hold only one chunk. What lies past it is never multiplied.
  const steps = (quad: number): string => /* wgsl */ `
    if (k + ${8 * Math.floor(quad / 2)}u < p.inputs) {
      ${unroll(tile.rows, (i) => `let a${i} = inputTile[${quad}][y * ${tile.rows}u + ${i}u];`)}
      ${unroll(4, (c) => step(quad, c))}
    }`
  return /* wgsl */ `
    for (var k = 0u; k < p.inputs; k += ${depth}u) {
      for (var i = lane; i < TILE_ROWS * ${depth / 4}u; i += LANES) {
        let quad = i % ${depth / 4}u;
        let at = i / ${depth / 4}u;
        inputTile[quad][at] = input4(min(firstRow + at, p.rows - 1u) * p.inputStride + p.inputFirst, k + 4u * quad);
      }
      ${stageWeights}
      workgroupBarrier();
      ${unroll(depth / 4, steps)}
      workgroupBarrier();
    }`
}

const store = (aligned: boolean): string => /* wgsl */ `
  fn store(row: u32, col: u32, values: vec4f) {
    let at = row * p.outputStride + p.outputFirst + col;
    ${
      aligned
        ? `var sum = values;
           if (p.accumulate == 1u) { sum += output[at / 4u]; }
           output[at / 4u] = sum;`
        : `for (var c = 0u; c < 4u && col + c < p.outputs; c++) {
             output[at + c] = values[c] + select(0.0, output[at + c], p.accumulate == 1u);
           }`
    }
  }`

const kernel = variants((variant: Variant) => {
  const { aligned, dtype, forward, tile } = variant
  const shared = tile.family === "shared"
  const columns = (half: number, value: (col: string) => string): string =>
    `vec4f(${unroll(4, (c) => value(`(p.outputFirst + col + ${4 * half + c}u)`), ", ")})`
  const factorAt = (col: string): string => (forward ? `factor[${col} * p.rank + r]` : `factor[r * p.outputs + ${col}]`)
  const biasAt = (col: string): string => `bias[${col}]`
  return {
    name: forward ? "matmul" : "matmul backward",
    lanes: tile.across * tile.down,
    params: {
      ...weightParamTypes,
      // A part of W covers `inputs` columns of the input from `inputFirst`, and likewise of the output.
      inputs: "u32",
      inputFirst: "u32",
      inputStride: "u32",
      outputs: "u32",
      outputFirst: "u32",
      outputStride: "u32",
      rank: "u32",
      hasBias: "u32",
      accumulate: "u32"
    },
    bindings: {
      input: `read ${quadElement(aligned)}`,
      weight: "texture",
      low: "read f32",
      factor: "read f32",
      bias: "read f32",
      output: `write ${quadElement(aligned)}`
    },
    declarations: [
      weightReader(dtype),
      quadReader("input", "p.inputs", aligned),
      store(aligned),
      shared ? sharedTiles(variant) : ""
    ].join("\n"),
    main: /* wgsl */ `
      // Neighbouring workgroups share columns, so that their weights are still in the cache.
      let rowTiles = (p.rows + ${tile.rows * tile.down - 1}u) / ${tile.rows * tile.down}u;
      let firstRow = group % rowTiles * ${tile.rows * tile.down}u;
      let firstCol = group / rowTiles * ${8 * tile.across}u;
      let x = lane % ${tile.across}u;
      let y = ${tile.down === 1 ? "0u" : `lane / ${tile.across}u`};
      let row = firstRow + y * ${tile.rows}u;
      let rowsLeft = max(p.rows, row) - row;
      let col = firstCol + x * 8u;

      var initial = Chunk();
      if (p.hasBias == 1u) { initial = Chunk(${columns(0, biasAt)}, ${columns(1, biasAt)}); }
      ${unroll(tile.rows, (i) => `var left${i} = initial.low; var right${i} = initial.high;`)}

      ${shared ? sharedLoop(variant) : registerLoop(variant)}

      for (var r = 0u; r < p.rank; r++) {
        let f = Chunk(${columns(0, factorAt)}, ${columns(1, factorAt)});
        ${eachRow(tile, (i) => `let a = low[(row + ${i}u) * p.rank + r];\n${multiplyAdd(i, "a", "f.low", "f.high")}`)}
      }
      if (col < p.outputs) {
        ${eachRow(tile, (i) => `store(row + ${i}u, col, left${i}); store(row + ${i}u, col + 4u, right${i});`)}
      }`
  }
})

const multiply = (forward: boolean, arena: Arena, input: Tensor, weight: Weight, extras: Extras): Tensor => {
  const output = extras.into ?? arena.empty(input.rows, forward ? weight.rows : weight.cols)
  const tile = arena.device.tuning.matmul(input.rows, output.cols)
  const aligned = weight.rows % 8 === 0 && weight.cols % 8 === 0
  for (const part of weight.parts) {
    // Going forward each part makes its own columns. Going backward they all add to the same ones.
    const fresh = forward || part.first === 0
    const lora = fresh ? extras.lora : undefined
    const [inputs, outputs] = forward ? [weight.cols, part.rows] : [part.rows, weight.cols]
    arena.device.dispatch(kernel({ forward, dtype: weight.dtype, aligned, tile }), {
      split: lora ? { input, output, low: lora.low } : { input, output },
      whole: { weight: part.view, factor: lora?.factor, bias: extras.bias },
      params: {
        ...weightParams(weight, part),
        inputs,
        inputFirst: forward ? 0 : part.first,
        inputStride: input.cols,
        outputs,
        outputFirst: forward ? part.first : 0,
        outputStride: output.cols,
        rank: lora?.low.cols ?? 0,
        hasBias: extras.bias ? 1 : 0,
        accumulate: extras.into || !fresh ? 1 : 0
      },
      groups: (rows) => ceilDiv(rows, tile.rows * tile.down) * ceilDiv(outputs, 8 * tile.across),
      work: 2 * input.rows * inputs * outputs
    })
  }
  return output
}

export const matmul = (arena: Arena, x: Tensor, weight: Weight, extras: Extras = {}): Tensor =>
  multiply(true, arena, x, weight, extras)

export const matmulBackward = (arena: Arena, dy: Tensor, weight: Weight, extras: Omit<Extras, "bias"> = {}): Tensor =>
  multiply(false, arena, dy, weight, extras)
