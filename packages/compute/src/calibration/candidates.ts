/** The variants of each operation that are worth timing on each kind of device. */
import type { KernelVariants } from "@effect-grpo/core"
import { Record } from "effect"
import { gpu, type MatmulTile, software, softwareWide, tilesUpTo, type Tuning } from "../device/tuning.ts"

export type Operation = keyof KernelVariants

export const operations: ReadonlyArray<Operation> = ["matmul", "attention", "delta"]

/** What each variant changes in a tuning, by name. The first is the default, and changes nothing. */
export type Variants = Readonly<Record<string, Partial<Tuning>>>

export interface DeviceKind {
  readonly tuning: Tuning
  readonly candidates: Readonly<Record<Operation, Variants>>
}

const always = (tile: MatmulTile): Partial<Tuning> => ({ matmul: () => tile })

const whenLarge = (tile: MatmulTile): Partial<Tuning> => ({ matmul: tilesUpTo(tile) })

export const kinds: Readonly<Record<"gpu" | "software" | "softwareWide", DeviceKind>> = {
  software: {
    tuning: software,
    candidates: {
      matmul: { staged: {}, plain: { usesTextures: false } },
      attention: { registers: {} },
      delta: { registers: {} }
    }
  },
  softwareWide: {
    tuning: softwareWide,
    candidates: {
      matmul: { tall: {}, short: always({ family: "registers", rows: 16, across: 16, down: 1 }) },
      attention: { registers: {} },
      delta: { registers: {} }
    }
  },
  gpu: {
    tuning: gpu,
    candidates: {
      // Named for the rows and columns of one workgroup.
      matmul: {
        "shared-128x128": {},
        "shared-64x128": whenLarge({ family: "shared", rows: 4, across: 16, down: 16 }),
        "shared-64x64": whenLarge({ family: "shared", rows: 4, across: 8, down: 16 }),
        "registers-8x256": whenLarge({ family: "registers", rows: 8, across: 32, down: 1 })
      },
      attention: { shared: {}, registers: { attentionFamily: "registers" } },
      delta: { shared: {}, registers: { deltaFamily: "registers" } }
    }
  }
}

export const defaultVariants = ({ candidates }: DeviceKind): KernelVariants =>
  Record.map(candidates, (named) => Object.keys(named)[0]!)

export const tuningWith = ({ candidates, tuning }: DeviceKind, variants: Partial<KernelVariants>): Tuning =>
  operations.reduce((changed, operation) => {
    const name = variants[operation]
    return name === undefined ? changed : { ...changed, ...candidates[operation][name] }
  }, tuning)
