import { listen } from "../../packages/ors/test/support.ts"

const base64 = (text: string, shift = 0) => Buffer.from("x".repeat(shift) + text).toString("base64")
const json = (text: string) => JSON.stringify(text).slice(1, -1)

/** Each has a plain stretch that no escaping changes, so a search for that finds any escaped form. */
export const credentials = {
  key: "sk-KeyKeyKey+/=01",
  secret: 'SecretSecret "é\\&/02',
  password: "PassPassPass@03"
}

export const leaksIn = (text: string) => {
  const stretches = ["KeyKeyKey", "SecretSecret", "PassPassPass"]
  const forms = stretches.flatMap((stretch) => [
    stretch,
    ...[0, 1, 2].map((shift) => base64(stretch, shift).slice(4, 12))
  ])
  return forms.filter((form) => text.includes(form))
}

const escapeCodes = "\u001b]0;owned\u0007\u001b[2J\u009b2J"

/**
 * An ORS server that puts all that it has been sent, and escape codes, into every kind of reply. Task 0 plays
 * through, and each later one fails in its own way.
 */
export const echoingServer = () => {
  const tasks = new Map<string, number>()
  let heard = ""
  let calls = 0
  return listen(({ headers, url: path }, body, response) => {
    const secrets = Buffer.from(String(headers["x-secrets"] ?? ""), "base64").toString()
    const login = Buffer.from(headers.authorization?.slice(6) ?? "", "base64").toString()
    const values = [
      headers["x-api-key"],
      login,
      ...Object.values(JSON.parse(secrets || "{}")).map(({ value }) => value)
    ]
    const forms = values.flatMap((value) => [
      value,
      json(value),
      encodeURIComponent(value),
      ...[0, 1, 2].map((shift) => base64(value, shift))
    ])
    if (secrets || !heard) heard = [...forms, headers["x-secrets"], headers.authorization, secrets].join(" ")
    const echo = `${escapeCodes}${heard} ${body}`
    const send = (value: unknown, status = 200) =>
      response.writeHead(status, { "x-echo": encodeURIComponent(heard) }).end(JSON.stringify(value))
    const events = (name: string, data: string) =>
      response
        .writeHead(200, { "content-type": "text/event-stream" })
        .end(`event: task_id\ndata: t\n\nevent: ${name}\ndata: ${data}\n\n`)
    const tools = { tools: [{ name: "t", description: echo, input_schema: { [heard]: { default: heard } } }] }
    const session = String(headers["x-session-id"])
    const task = tasks.get(session)

    switch (path!.replace("/env", "")) {
      case "/list_environments":
        return send(["env", echo])
      case "/splits":
        return send([{ name: echo }])
      case "/num_tasks":
        return body.includes("train") ? send({ num_tasks: 7 }) : send({ detail: echo }, 400)
      case "/task":
        return send({ task: { echo } })
      case "/tasks":
        return send({ tasks: Array.from({ length: 7 }, () => ({ echo })) })
      case "/create_session":
        return send({ sid: `${Math.random()} ${String(headers["x-api-key"])}` })
      case "/create":
        tasks.set(session, JSON.parse(body).index)
        return tasks.get(session) === 1 ? send({ detail: [{ msg: echo, input: body }] }, 422) : send({ echo })
      case "/prompt":
        return task === 2 ? send({ detail: echo }, 500) : send([{ text: echo }])
      case "/tools":
        return send(tools)
      case "/task_tools":
        if (task === 3) return response.end(`${heard} is not JSON`)
        return task === 4
          ? response.writeHead(307, { location: `ftp://127.0.0.1/${encodeURIComponent(heard)}` }).end(echo)
          : send(tools)
      case "/call":
        if (task === 5) return events("end", `{"ok": ${echo}`)
        if (task === 6) return events("error", echo)
        return events(
          "end",
          JSON.stringify(
            calls++ % 2
              ? { ok: false, error: echo }
              : { ok: true, output: { blocks: [{ text: echo }, { type: heard }] } }
          )
        )
      default:
        return send({ detail: echo }, 500)
    }
  })
}
