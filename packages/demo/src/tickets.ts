/** Support tickets, model-written and model-labelled. The two splits share no wording and no product. */

export const teams = ["billing", "shipping", "login", "repair"] as const
export type Team = (typeof teams)[number]

export interface Ticket {
  readonly text: string
  readonly team: Team
}

/** `#` stands for a product. Every product meets every team, so it gives nothing away. */
type Wordings = Readonly<Record<Team, ReadonlyArray<string>>>

const trainWordings: Wordings = {
  billing: [
    "I was charged twice for the #.",
    "The invoice for my # is wrong.",
    "I paid too much for the #.",
    "My card was declined for the #.",
    "Please refund my payment for the #.",
    "There is an extra fee on the # invoice.",
    "The price of the # went up after I paid.",
    "Why was I charged tax on the #?",
    "My payment for the # failed.",
    "The # receipt shows the wrong price.",
    "You took money from my card for a free #.",
    "I want a refund of the fee for the #."
  ],
  shipping: [
    "My # has not arrived.",
    "The parcel with my # is late.",
    "When will the # be delivered?",
    "The courier lost my #.",
    "The # was delivered to the wrong address.",
    "Tracking says my # is stuck in transit.",
    "Where is the package with my #?",
    "The delivery of the # is delayed.",
    "The # parcel never arrived.",
    "The courier left my # package next door.",
    "I need a tracking number for the #.",
    "Send the # delivery to my new address."
  ],
  login: [
    "I forgot my password for the # app.",
    "I cannot sign in to order a #.",
    "My account is locked, and I want a #.",
    "The # app rejects my username.",
    "Reset my password so I can see the #.",
    "I am locked out of the # app.",
    "The # site will not let me log in.",
    "Someone hacked my account on the # site.",
    "The # app says my password expired.",
    "I need a new code to sign in to the # app.",
    "I lost the username of my # account.",
    "I cannot log in to review the #."
  ],
  repair: [
    "My # is broken.",
    "The # stopped working.",
    "The case of my # is cracked.",
    "Smoke is coming out of the #.",
    "My # will not turn on.",
    "The # makes a loud noise.",
    "A button fell off the #.",
    "Can you fix my damaged #?",
    "The switch on the # is broken.",
    "I dropped the # and it cracked.",
    "The # overheats and stops working.",
    "Please fix the noise in my #."
  ]
}

const testWordings: Wordings = {
  billing: [
    "You charged me ten dollars more for the #.",
    "Send a corrected invoice for the #.",
    "Two payments for one # left my card.",
    "I paid a fee that the # should not have.",
    "The discount on my # was not in the price.",
    "My refund for the # is too small."
  ],
  shipping: [
    "Three weeks on, no # has arrived.",
    "Nobody delivered the # today.",
    "The # package went to another city.",
    "Is the courier bringing my # soon?",
    "Tracking for the # parcel has not moved.",
    "Can the delivery of my # come sooner?"
  ],
  login: [
    "The # shop does not accept my password.",
    "After an update I cannot sign in for my #.",
    "What is my username in the # app?",
    "You locked the account I use for the #.",
    "I try to log in for the # and get kicked out.",
    "Help me change the password of my # account."
  ],
  repair: [
    "The handle of the # is broken off.",
    "After a week the # stopped working well.",
    "There is a rattling noise inside the #.",
    "One side of the # has cracked open.",
    "Sparks and smoke come from my #.",
    "The # has a loose wire, so please fix it."
  ]
}

/** Teams take turns, so the first 4n tickets of a split are balanced too. */
const compose = (wordings: Wordings, products: ReadonlyArray<string>): ReadonlyArray<Ticket> =>
  products.flatMap((_, round) =>
    wordings.billing.flatMap((_, wording) =>
      teams.map((team) => ({
        text: wordings[team][wording]!.replace("#", products[(round + wording) % products.length]!),
        team
      }))
    )
  )

export const trainTickets: ReadonlyArray<Ticket> = compose(trainWordings, ["lamp", "radio", "printer", "fan", "camera"])
export const testTickets: ReadonlyArray<Ticket> = compose(testWordings, ["heater", "speaker", "drill", "clock"])
