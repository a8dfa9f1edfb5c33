// forkmux: a checkpoint of the files at each turn. `forkmux setup` wrote this file.

import { execFile } from "node:child_process"

const [PROGRAM, ...ARGUMENTS] = HOOK

export const ForkmuxCheckpoints = async ({ client, directory }) => {
  const turns = new Map() // by session: the prompt that it works on, and that prompt's checkpoint
  let last = Promise.resolve()

  /** One after the other, since OpenCode does not wait for the one at a turn's end. */
  function take(moment, call) {
    const run = (done) => {
      const hook = execFile(PROGRAM, [...ARGUMENTS, moment, "turn"], { cwd: directory }, done)
      hook.stdin.on("error", () => {})
      hook.stdin.end(JSON.stringify(call))
    }
    return (last = last.then(() => new Promise(run)).catch(() => {}))
  }

  async function start(id, turn) {
    const { data } = await client.session.get({ path: { id } })
    if (data.parentID) return false // a subagent's turn is a tool call
    await take("start", { session_id: id, turn })
    return true
  }

  return {
    // It comes before each request. So a message that was typed during a tool call gets its
    // checkpoint when the model is given it, and not when it is typed.
    async "chat.params"({ sessionID, agent, message }) {
      if (agent === "title") return
      if (turns.get(sessionID)?.id !== message.id) {
        const taken = start(sessionID, message.id).catch(() => false)
        turns.set(sessionID, { id: message.id, taken })
      }
      await turns.get(sessionID).taken
    },
    async event({ event: { type, properties } }) {
      const turn = type === "session.idle" && turns.get(properties.sessionID)
      if (!turn) return
      turns.delete(properties.sessionID)
      if (await turn.taken) await take("end", { session_id: properties.sessionID })
    },
  }
}
