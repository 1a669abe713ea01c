/** The starter's tasks: a shop's messages, each for one of three teams. */
const products = ["lamp", "kettle", "backpack", "keyboard"]

const messages = {
  billing: [
    "I was charged twice for the %.",
    "Please send me the invoice for the %.",
    "My card was declined when I paid for the %."
  ],
  shipping: [
    "The % has not been delivered yet.",
    "Can you ship the % to another address?",
    "Where is the parcel with my %?"
  ],
  repairs: ["My % is broken. Can you fix it?", "The % stopped working after a week.", "A part of the % has cracked."]
}

export const tasks = products
  .flatMap((product) =>
    Object.entries(messages).flatMap(([team, texts]) =>
      texts.map((text) => {
        const prompt = `A customer wrote: "${text.replace("%", product)}"\nWhich team should answer: billing, shipping or repairs?`
        return `${JSON.stringify({ prompt, team })}\n`
      })
    )
  )
  .join("")
