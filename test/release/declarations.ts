/** Reads the built declarations, without what changes from build to build: chunk names, aliases and their order. */
import { globSync, readFileSync } from "node:fs"
import { basename } from "node:path"

/** Each is `[local name, exported name]`. */
const pairsIn = (list: string) =>
  list
    .split(",")
    .map((item) =>
      item
        .trim()
        .replace(/^type /, "")
        .split(" as ")
    )
    .map((pair) => [pair[0], pair.at(-1)])

const parse = (path: string) => {
  const text = readFileSync(path, "utf8")
  const namespaces = [...text.matchAll(/^declare namespace (\w+)_d_exports \{\n *export \{(.*)\}/gm)]
  const members = namespaces.flatMap(([, space, list]) =>
    pairsIn(list).map(([local, name]) => [local, `${space}.${name}`])
  )
  const qualified = new Map<string, string>(members)
  const parts = text.split(/^(?=\/\*\*|export |declare |interface |type |import )/m)
  const declarations = parts.flatMap((part, at) => {
    const [, local] = /^(?:export )?(?:declare )?(?:interface|type|class|const|function) ([\w$]+)/.exec(part) ?? []
    const plain = (id: string) => id.replace(/\$\d+$/, "")
    const code = part
      .replaceAll(/^ *\/\*\*.*?\*\/\n/gms, "")
      .replace(/^(export )?(declare )?/, "")
      .replaceAll(/\w+\$\d+/g, plain)
    return local
      ? { name: qualified.get(local) ?? plain(local), code, isDocumented: parts[at - 1]?.startsWith("/**") }
      : []
  })
  const entry = basename(path, ".d.ts")
  const listed = [...text.matchAll(/^export \{(.*)\}/gm)].flatMap(([, list]) => pairsIn(list).map(([, name]) => name))
  const inline = [...text.matchAll(/^export (?:declare )?\w+ (\w+)/gm)].map(([, name]) => name)
  const isChunk = /-\w{8}$/.test(entry)
  return {
    entry,
    declarations,
    members: members.map(([, name]) => name),
    exports: isChunk ? [] : [...listed, ...inline]
  }
}

const files = (dist: string) => globSync(`${dist}/*.d.ts`).map(parse)
const sorted = (texts: Array<string>) => texts.toSorted((a, b) => (a < b ? -1 : Number(a > b)))

const blocksOf = (snapshot: string) => snapshot.split(/(?=\n\/\/ )/)

/** The types of these names in a snapshot. */
export const typesNamed = (snapshot: string, names: Array<string>) =>
  blocksOf(snapshot).filter((block) => names.includes(/^\n\/\/ (\S+)\n(?:interface|type) /.exec(block)?.[1]))

/**
 * What each entry point exports, and then every declaration that those reach. The types that are `derived` are taken
 * from `promised`. So is the order of an object's members, which the compiler takes from their places in the source.
 */
export const publicTypes = (dist: string, promised: string, derived: Array<string>) => {
  const all = files(dist)
  const entries = all.flatMap(({ entry, exports }) => exports.map((name) => `effect-grpo/${entry} exports ${name}\n`))
  const declarations = all.flatMap((file) => file.declarations.map(({ code, name }) => `\n// ${name}\n${code}`))
  const members = (block: string) => sorted(block.split(/\n(?=  readonly |\})/)).join()
  const asPromised = new Map(blocksOf(promised).map((block) => [members(block), block]))
  const own = declarations.filter((block) => typesNamed(block, derived).length === 0)
  const blocks = [...own.map((block) => asPromised.get(members(block)) ?? block), ...typesNamed(promised, derived)]
  return [...sorted(entries), ...sorted(blocks)].join("")
}

export const undocumented = (dist: string) => {
  const all = files(dist)
  const declarations = all.flatMap((file) => file.declarations)
  // Namespaces have no declaration of their own. A schema and the type of its values share a name, and one comment.
  const names = all.flatMap(({ exports, members }) => [...exports, ...members])
  const lacks = (own) => own.length > 0 && !own.some(({ isDocumented }) => isDocumented)
  return sorted([...new Set(names)].filter((name) => lacks(declarations.filter((one) => one.name === name))))
}
