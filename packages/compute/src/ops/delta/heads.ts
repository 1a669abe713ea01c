/** The sizes of a Gated DeltaNet layer. */
export interface DeltaHeads {
  readonly keys: number
  /** A multiple of `keys`: consecutive value heads share a query and a key. */
  readonly values: number
  readonly keySize: number
  readonly valueSize: number
}

export const qkvWidth = ({ keys, keySize, values, valueSize }: DeltaHeads): number =>
  2 * keys * keySize + values * valueSize

/** WGSL constants for the kernels of this rule. */
export const deltaConstants = (heads: DeltaHeads): string => /* wgsl */ `
  const KEY_HEADS = ${heads.keys}u;
  const HEADS = ${heads.values}u;
  const SHARE = HEADS / KEY_HEADS;
  const KEY = ${heads.keySize}u;
  const VALUE = ${heads.valueSize}u;
  const QKV = ${qkvWidth(heads)}u;`
