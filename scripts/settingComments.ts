/** Writes each setting's help into the built declarations, where an editor shows it. The compiler drops comments there. */
import { camelCase } from "effect/String"
import { aboutSetting, type Declared, settingsByMethod } from "../packages/core/src/internal.ts"

const member = /^ {2}readonly (\w+)\??:/gm

const commentOn = (field: Declared[string]): string => {
  const { default: value = null, description = "" } = aboutSetting(field)
  const help = description
    .replace(/; --no-.*/, "")
    .replaceAll(/--([a-z-]+)/g, (_, flag: string) => `\`${camelCase(flag)}\``)
  return `  /** ${help}${value === null || help.includes("default") ? "" : ` (default: ${JSON.stringify(value)})`}. */\n`
}

/** A declaration is taken to be a method's settings if it has exactly their names. */
export const withSettingComments = (declarations: string): string =>
  declarations.replaceAll(/^(?:export )?declare const .*\{\n(?: .*\n)+/gm, (declaration) => {
    const names = String(Array.from(declaration.matchAll(member), ([, name]) => name!).sort())
    const fields: Declared | undefined = Object.values(settingsByMethod).find(
      (own) => String(Object.keys(own).sort()) === names
    )
    return fields
      ? declaration.replaceAll(member, (line, name: string) => commentOn(fields[name]!) + line)
      : declaration
  })
