/** More than one round of decoding binds, for any model that fits a device. */
const mostGroups = 2 ** 11

/**
 * Reuses bind groups, which cost the host more than the rest of a dispatch. The pool hands out its buffers in the same
 * order for the same work, so one round of decoding binds what an earlier one did.
 */
export class BindGroups {
  readonly #device: GPUDevice
  readonly #numbers = new WeakMap<object, number>()
  #next = 0
  #recent = new Map<string, GPUBindGroup>()
  #older = new Map<string, GPUBindGroup>()

  constructor(device: GPUDevice) {
    this.#device = device
  }

  get(layout: GPUBindGroupLayout, resources: ReadonlyArray<GPUBufferBinding | GPUTextureView>): GPUBindGroup {
    let key = String(this.#numberOf(layout))
    for (const resource of resources) {
      key +=
        "buffer" in resource
          ? `,${this.#numberOf(resource.buffer)} ${resource.offset} ${resource.size}`
          : `,${this.#numberOf(resource)}`
    }
    const known = this.#recent.get(key)
    if (known) return known
    const group =
      this.#older.get(key) ??
      this.#device.createBindGroup({ layout, entries: resources.map((resource, binding) => ({ binding, resource })) })
    if (this.#recent.size === mostGroups) [this.#older, this.#recent] = [this.#recent, new Map()]
    this.#recent.set(key, group)
    return group
  }

  #numberOf(object: object): number {
    if (!this.#numbers.has(object)) this.#numbers.set(object, this.#next++)
    return this.#numbers.get(object)!
  }
}
