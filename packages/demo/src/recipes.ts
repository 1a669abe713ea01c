/** How the demo trains each of its models. `tickets` is how many tasks the warm start demonstrates. */

/** The tools answer at once, and most of an episode is a prompt that all tasks share. So one gradient for a step is fastest. */
const common = { tasksPerStep: 8, maxCompletionLength: 64, earlyGradients: false }

/** The tiny model knows no language, so it needs many more steps. They are cheap. */
export const recipes = {
  pretrained: {
    tickets: 27,
    // All that a step has. By default, room is set aside for far longer episodes.
    activationBytes: 2 * 2 ** 30,
    warmStart: { maxSteps: 10, learningRate: 2e-3 },
    training: { maxSteps: 16, learningRate: 3e-4, ...common }
  },
  tiny: {
    tickets: 261,
    activationBytes: undefined,
    warmStart: { maxSteps: 100, learningRate: 3e-3 },
    training: { maxSteps: 25, learningRate: 1e-3, ...common }
  }
}
