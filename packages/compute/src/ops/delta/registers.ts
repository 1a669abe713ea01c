/**
 * The `registers` family, for a software driver. A lane keeps a whole line through a run and reads its operands where
 * they lie, at addresses that the workgroup shares. There are no barriers.
 */
import { nearIndex } from "../wgsl.ts"
import {
  findLine,
  findToken,
  type Layout,
  type Line,
  lineDeclarations,
  repeat,
  stateValue,
  type Sum,
  type Sweep,
  wholeLine
} from "./line.ts"

export const registersLine = (layout: Layout): Line => {
  const held = wholeLine(layout)
  const total = ({ a, b, name }: Sum): string => held.dot(name, a, b)
  const loop = (sweep: Sweep): string => /* wgsl */ `
    for (var done = 0u; done < tokens; done++) {
      ${findToken(sweep, "done")}
      ${sweep.singles.map(({ name, value }) => `let ${name} = ${value};`).join("\n")}
      ${sweep.along.map(({ name, start }) => `let ${name}At = ${nearIndex(start, held.width)};`).join("\n")}
      ${sweep.step.map((piece) => (typeof piece === "string" ? piece : total(piece))).join("\n")}
      if (live) { ${sweep.finish ?? ""} }
    }`
  return {
    element: held.element,
    each: (pattern) => repeat(held, pattern),
    read: ({ name, table }) => `${table}[${name}At + #u]`,
    total,
    load: (name, table, slot) =>
      held.each((i) => `${name}${i} = ${held.gather(i, (at) => stateValue(layout, table, slot, `${at}u`))};`),
    store: (name, table, slot, operator) =>
      held.scatter(name, (at, value) => `${stateValue(layout, table, slot, `${at}u`)} ${operator} ${value};`),
    kernel: (name, bindings, body) => ({
      name,
      lanes: layout.lines,
      params: {},
      bindings,
      declarations: lineDeclarations(layout, held),
      main: [findLine, ...body.map((piece) => (typeof piece === "string" ? piece : loop(piece)))].join("\n")
    })
  }
}
