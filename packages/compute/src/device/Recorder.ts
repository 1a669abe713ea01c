/** Turns dispatches into command buffers, and submits them in pieces of bounded work. */
import { type Kernel, source } from "../Kernel.ts"
import { BindGroups } from "./BindGroups.ts"
import { foldGrid, type Limits } from "./plan.ts"
import type { Profiler } from "./Profiler.ts"
import { Usage } from "./usage.ts"

interface Pipeline {
  readonly pipeline: GPUComputePipeline
  readonly layout: GPUBindGroupLayout
}

const computeStage = 4
const paramBytes = 256
/** Few enough that the device starts while the host is still recording. */
export const dispatchesPerSubmission = 32

export class Recorder {
  /** The most work that any one submission has held. */
  largestSubmission = 0
  /** All the work dispatched so far. */
  totalWork = 0
  /** While there is one, every dispatch is timed. */
  profiler: Profiler | undefined

  readonly #device: GPUDevice
  readonly #limits: Limits
  readonly #pipelines = new Map<Kernel, Pipeline>()
  readonly #groups: BindGroups
  readonly #params = new DataView(new ArrayBuffer(paramBytes * dispatchesPerSubmission))
  readonly #paramBuffer: GPUBuffer
  readonly #paramLayout: GPUBindGroupLayout
  /** One for each dispatch of a submission. For a dynamic offset, lavapipe would map a new page every time. */
  readonly #paramGroups: ReadonlyArray<GPUBindGroup>
  #encoder: GPUCommandEncoder | undefined
  #pass: GPUComputePassEncoder | undefined
  #dispatches = 0
  #work = 0

  constructor(device: GPUDevice, limits: Limits) {
    this.#device = device
    this.#limits = limits
    this.#groups = new BindGroups(device)
    this.#paramBuffer = device.createBuffer({ size: this.#params.byteLength, usage: Usage.uniform })
    this.#paramLayout = device.createBindGroupLayout({
      entries: [{ binding: 0, visibility: computeStage, buffer: { type: "uniform" } }]
    })
    this.#paramGroups = Array.from({ length: dispatchesPerSubmission }, (_, at) =>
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
    params: Readonly<Record<string, number>>,
    size: { readonly groups: number; readonly rows: number; readonly work: number }
  ): void {
    if (this.#dispatches === dispatchesPerSubmission || this.#work + size.work > this.#limits.submissionWork) {
      this.submit()
    }
    const start = paramBytes * this.#dispatches++
    this.#work += size.work
    this.totalWork += size.work
    this.#params.setUint32(start, size.groups, true)
    this.#params.setUint32(start + 4, size.rows, true)
    let at = start + 8
    for (const name in kernel.params) {
      if (kernel.params[name] === "f32") this.#params.setFloat32(at, params[name]!, true)
      else this.#params.setUint32(at, params[name]!, true)
      at += 4
    }

    const { layout, pipeline } = this.#compile(kernel)
    if (this.profiler) this.#pass = this.commands().beginComputePass(this.profiler.timing(kernel.name))
    this.#pass ??= this.commands().beginComputePass()
    this.#pass.setPipeline(pipeline)
    this.#pass.setBindGroup(0, this.#groups.get(layout, resources))
    this.#pass.setBindGroup(1, this.#paramGroups[start / paramBytes]!)
    this.#pass.dispatchWorkgroups(...foldGrid(this.#limits, size.groups))
  }

  /** The encoder, ready for a copy or a clear. */
  commands(): GPUCommandEncoder {
    this.#pass?.end()
    this.#pass = undefined
    return (this.#encoder ??= this.#device.createCommandEncoder())
  }

  submit(): void {
    if (this.#encoder === undefined) return
    const collect = this.profiler?.resolve(this.commands())
    const commands = this.commands().finish()
    this.#device.queue.writeBuffer(this.#paramBuffer, 0, this.#params.buffer, 0, paramBytes * this.#dispatches)
    this.#device.queue.submit([commands])
    collect?.()
    this.largestSubmission = Math.max(this.largestSubmission, this.#work)
    this.#encoder = undefined
    this.#dispatches = 0
    this.#work = 0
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
    const pipeline = this.#device.createComputePipeline({
      label: kernel.name,
      layout: this.#device.createPipelineLayout({ bindGroupLayouts: [layout, this.#paramLayout] }),
      compute: { module: this.#device.createShaderModule({ label: kernel.name, code: source(kernel) }) }
    })
    this.#pipelines.set(kernel, { layout, pipeline })
    return { layout, pipeline }
  }
}
