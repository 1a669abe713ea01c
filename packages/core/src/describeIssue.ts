import { type Schema, SchemaIssue } from "effect"

const format = SchemaIssue.makeFormatterStandardSchemaV1({
  leafHook: (issue) => {
    if (issue._tag === "MissingKey") return "missing"
    return issue._tag === "UnexpectedKey" ? "no such name" : SchemaIssue.defaultLeafHook(issue)
  }
})

/** The first thing that a schema refused, on one line: `messages[2].role: expected …`. */
export const describeIssue = (error: Schema.SchemaError, within = ""): string => {
  const { message, path = [] } = format(error.issue).issues[0]!
  const field = within + path.map((key) => (typeof key === "string" ? `.${key}` : `[${JSON.stringify(key)}]`)).join("")
  const problem = message.replace(/^Expected/, "expected")
  return field === "" ? problem : `${field.replace(/^\./, "")}: ${problem}`
}
