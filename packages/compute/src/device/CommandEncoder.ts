/** Turns dispatches into command buffers, and submits them in pieces of bounded work. */
import { type Kernel, source } from "../Kernel.ts"
import { BindGroups } from "./BindGroups.ts"
import type { Features } from "./features.ts"
import { foldGrid, type Limits } from "./plan.ts"
import type { Profiler } from "./Profiler.ts"
import type { Tuning } from "./tuning.ts"
import { Usage } from "./usage.ts"

interface Pipeline {
  readonly pipeline: GPUComputePipeline
  readonly layout: GPUBindGroupLayout
}

/** A dispatch with nothing left to look up. */
interface Prepared {
  readonly name: string
  readonly pipeline: GPUComputePipeline
  readonly group: GPUBindGroup
  readonly params: ReadonlyArray<number>
  readonly grid: readonly [number, number]
  readonly work: number
}

/** Encodes one dispatch, copy or clear, each time that it is called. */
export type Command = () => void

const computeStage = 4
const paramWords = 64
const paramBytes = 4 * paramWords

const float = new Float32Array(1)
const floatBits = new Uint32Array(float.buffer)

const bitsOf = (value: number): number => {
  float[0] = value
  return floatBits[0]!
}

export class CommandEncoder {
  /** The most work that any one submission has held. */
  largestSubmission = 0
  /** All the work dispatched so far. */
  totalWork = 0
  /** While there is one, every dispatch is timed. */
  profiler: Profiler | undefined
  /** While there is one, every command is added to it. */
  captured: Array<Command> | undefined

  readonly #device: GPUDevice
  readonly #limits: Limits
  readonly #features: Features
  readonly #pipelines = new Map<Kernel, Pipeline>()
  readonly #groups: BindGroups
  readonly #params: Uint32Array<ArrayBuffer>
  readonly #paramBuffer: GPUBuffer
  readonly #paramLayout: GPUBindGroupLayout
  /** One for each dispatch of a submission. For a dynamic offset, lavapipe would map a new page every time. */
  readonly #paramGroups: ReadonlyArray<GPUBindGroup>
  #encoder: GPUCommandEncoder | undefined
  #pass: GPUComputePassEncoder | undefined
  #dispatches = 0
  #work = 0

  constructor(device: GPUDevice, limits: Limits, tuning: Tuning, features: Features) {
    this.#device = device
    this.#limits = limits
    this.#features = features
    this.#groups = new BindGroups(device, tuning.bindGroups)
    this.#params = new Uint32Array(paramWords * tuning.submissionDispatches)
    this.#paramBuffer = device.createBuffer({ size: this.#params.byteLength, usage: Usage.uniform })
    this.#paramLayout = device.createBindGroupLayout({
      entries: [{ binding: 0, visibility: computeStage, buffer: { type: "uniform" } }]
    })
    this.#paramGroups = Array.from({ length: tuning.submissionDispatches }, (_, at) =>
      device.createBindGroup({
        layout: this.#paramLayout,
        entries: [{ binding: 0, resource: { buffer: this.#paramBuffer, offset: at * paramBytes, size: paramBytes } }]
      })
    )
  }

  /** `resources` are in the order of the kernel's bindings. */
  dispatch(
    kernel: Kernel,
    resources: ReadonlyArray<GPUBufferBinding | GPUTextureView>,
    values: Readonly<Record<string, number>>,
    { groups, rows, work }: { readonly groups: number; readonly rows: number; readonly work: number }
  ): void {
    const params = [groups, rows]
    for (const name in kernel.params) params.push(kernel.params[name] === "f32" ? bitsOf(values[name]!) : values[name]!)
    const { layout, pipeline } = this.#compile(kernel)
    const group = this.#groups.get(layout, resources)
    const prepared = { name: kernel.name, pipeline, group, params, grid: foldGrid(this.#limits, groups), work }
    this.#issue(() => this.#encode(prepared))
  }

  /** A copy or a clear. */
  transfer(encode: (encoder: GPUCommandEncoder) => void): void {
    this.#issue(() => encode(this.#commands()))
  }

  submit(): void {
    if (this.#encoder === undefined) return
    const collect = this.profiler?.resolve(this.#commands())
    const commands = this.#commands().finish()
    this.#device.queue.writeBuffer(this.#paramBuffer, 0, this.#params.buffer, 0, paramBytes * this.#dispatches)
    this.#device.queue.submit([commands])
    collect?.()
    this.largestSubmission = Math.max(this.largestSubmission, this.#work)
    this.#encoder = undefined
    this.#dispatches = 0
    this.#work = 0
  }

  #issue(command: Command): void {
    this.captured?.push(command)
    command()
  }

  #encode({ grid, group, name, params, pipeline, work }: Prepared): void {
    if (this.#dispatches === this.#paramGroups.length || this.#work + work > this.#limits.submissionWork) this.submit()
    const slot = this.#dispatches++
    this.#work += work
    this.totalWork += work
    this.#params.set(params, paramWords * slot)
    if (this.profiler) this.#pass = this.#commands().beginComputePass(this.profiler.timing(name))
    this.#pass ??= this.#commands().beginComputePass()
    this.#pass.setPipeline(pipeline)
    this.#pass.setBindGroup(0, group)
    this.#pass.setBindGroup(1, this.#paramGroups[slot]!)
    this.#pass.dispatchWorkgroups(grid[0], grid[1])
  }

  /** The encoder, outside any pass. */
  #commands(): GPUCommandEncoder {
    this.#pass?.end()
    this.#pass = undefined
    return (this.#encoder ??= this.#device.createCommandEncoder())
  }

  #compile(kernel: Kernel): Pipeline {
    const known = this.#pipelines.get(kernel)
    if (known) return known
    const layout = this.#device.createBindGroupLayout({
      entries: Object.values(kernel.bindings).map((type, binding): GPUBindGroupLayoutEntry => ({
        binding,
        visibility: computeStage,
        ...(type.endsWith("texture")
          ? { storageTexture: { access: type === "texture" ? "read-only" : "write-only", format: "rgba32uint" } }
          : { buffer: { type: type.startsWith("read") ? "read-only-storage" : "storage" } })
      }))
    })
    const code = source(kernel, this.#features)
    const pipeline = this.#device.createComputePipeline({
      label: kernel.name,
      layout: this.#device.createPipelineLayout({ bindGroupLayouts: [layout, this.#paramLayout] }),
      compute: { module: this.#device.createShaderModule({ label: kernel.name, code }) }
    })
    this.#pipelines.set(kernel, { layout, pipeline })
    return { layout, pipeline }
  }
}
