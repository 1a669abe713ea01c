/** Devices' names. WebGPU's `nvidia-h100-pcie` is the driver's "NVIDIA H100 PCIe". */

/** Without case, spaces or punctuation, so that every spelling of a name is the same. */
export const plainName = (name: string): string => name.toLowerCase().replaceAll(/[^a-z0-9]/g, "")

/** Dawn lists only names. These are lavapipe's, SwiftShader's and that of Windows' own driver. */
export const isSoftware = (name: string): boolean => /llvmpipe|swiftshader|basicrender/.test(plainName(name))
