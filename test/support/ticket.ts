/** One ticket to read, whose owner is to be notified. */
const parameters = { type: "object" }

export default {
  splits: { train: [{ owner: "Alice" }] },
  prompt: () => "notify",
  tools: [
    {
      name: "notify",
      description: "",
      parameters,
      handler: ({ person }, { task }) => ({ text: "Done.", reward: Number(person === task.owner), finished: true })
    },
    { name: "read", description: "", parameters, handler: (_, { task }) => `owner: ${task.owner}` }
  ]
}
