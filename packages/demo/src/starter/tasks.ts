/** The starter's tasks: a shop's messages, each with an order's number among others. */
const products = ["lamps", "kettles", "backpacks", "keyboards", "chairs", "towels"]

const messages: ReadonlyArray<(order: number, count: number, product: string) => string> = [
  (order, count, product) => `I was charged twice for the ${count} ${product} in order ${order}.`,
  (order, count, product) => `Order ${order} came with only ${count} ${product}.`,
  (order, count, product) => `I have waited ${count} days for my ${product}. Where is order ${order}?`,
  (order, count, product) => `Please add ${count} more ${product} to order ${order}.`,
  (order, count, product) => `Can I cancel order ${order}? I have ${count} ${product} already.`,
  (order, count, product) => `Of the ${product} in order ${order}, ${count} are broken.`
]

const asking = (message: string): { readonly role: string; readonly content: string } => ({
  role: "user",
  content: `A customer wrote: "${message}"\nWhat is the order number?`
})

/** Without it, so small a model never gives the number alone, and no episode passes. */
const example = [asking("I need 2 more mugs in order 512."), { role: "assistant", content: "512" }]

export const tasks = products
  .flatMap((product) => messages.map((message) => ({ message, product })))
  .map(({ message, product }, at) => {
    const order = 100 + ((at * 337 + 41) % 900)
    const prompt = [...example, asking(message(order, 2 + (at % 7), product))]
    return `${JSON.stringify({ prompt, order })}\n`
  })
  .join("")
