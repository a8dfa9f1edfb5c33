// Which conversation OpenCode shows, and what that is doing.

const STARTED = Date.now() - process.uptime() * 1000
// A prompt is stored a moment before its session turns busy.
const PICKUP = 10_000 // ms

/** A subagent's session belongs to the conversation that started it. */
function root(api, id) {
  const parent = api.state.session.get(id)?.parentID
  return parent ? root(api, parent) : id
}

/** The id of the conversation on screen. `--continue` begins with a placeholder. */
export function shown(api) {
  const { name, params } = api.route.current
  const real = name === "session" && params.sessionID.startsWith("ses")
  return real ? root(api, params.sessionID) : undefined
}

export function activity(api) {
  const sessions = api.state.session
  const working = new Set()
  const settled = new Map() // when each session last stopped
  // From events, since OpenCode's own state keeps the `action` of an earlier retry.
  const retries = new Map()
  const lengths = new Map() // of sessions that show no message: 0, or 1 if some are on their way
  let inFlight = 0
  let used = false

  api.event.on("session.status", ({ properties: { sessionID, status } }) => {
    used = true
    const { type, message, next, action } = status
    if (type !== "retry") retries.delete(sessionID)
    else retries.set(sessionID, { message, next, reason: action?.reason, since: Date.now() })
    if (status.type !== "idle") return working.add(sessionID)
    working.delete(sessionID)
    settled.set(sessionID, Date.now())
  })
  api.event.on("session.error", ({ properties }) => settled.set(properties.sessionID, Date.now()))

  function promptPending(id) {
    const last = sessions.messages(id).at(-1)
    const since = Math.max(STARTED, settled.get(id) ?? 0, Date.now() - PICKUP)
    return last?.role === "user" && last.time.created > since
  }

  /** Until its messages are on screen, OpenCode has not selected a session's agent and model. */
  function loaded(id) {
    if (sessions.messages(id).length) return true
    if (!lengths.has(id)) {
      lengths.set(id, undefined)
      api.client.session
        .messages({ sessionID: id, limit: 1 })
        .then(({ data }) => lengths.set(id, data?.length ?? 0), () => lengths.delete(id))
    }
    return lengths.get(id) === 0
  }

  /** A conversation's session, and those of its subagents that are at work. */
  function family(id) {
    return [id, ...[...working].filter((other) => root(api, other) === id)].filter(Boolean)
  }

  /** The request of the conversation on screen that OpenCode waits to send again. */
  function retry() {
    return retries.get(family(shown(api)).find((id) => retries.has(id)))
  }

  function status({ hasAgents, hasBox }) {
    const id = shown(api)
    const asks = (one) => sessions.permission(one).length || sessions.question(one).length
    if (family(id).some(asks)) return { status: "waiting" }
    const own = id && (sessions.status(id)?.type ?? "idle") !== "idle"
    if (inFlight || own || (id && promptPending(id))) return { status: "busy" }
    if (api.ui.dialog.open) return { status: "waiting" }
    const resuming = api.route.current.name === "session" && !(id && loaded(id))
    if (!api.state.ready || resuming || !hasAgents) return { status: "unknown", starting: true }
    // A subagent's page and a plugin's page have no box.
    if (!hasBox) return { status: "unknown" }
    return { status: "idle", background: [...working].some((other) => other !== id) }
  }

  /** Stay busy from before `send` until OpenCode shows its own sign of the prompt. */
  async function sending(id, send) {
    const began = Date.now()
    inFlight++
    try {
      id = await send()
      const taken = () => working.has(id) || settled.get(id) >= began
      while (!(taken() && shown(api) === id) && Date.now() - began < PICKUP) await Bun.sleep(20)
    } finally {
      inFlight--
    }
  }

  return {
    status,
    retry,
    sending,
    working: () => [...working],
    used: () => used,
    lastModel() {
      const model = sessions.messages(shown(api)).findLast(({ role }) => role === "user")?.model
      return model && `${model.providerID}/${model.modelID}`
    },
  }
}
