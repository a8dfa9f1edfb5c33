// Tells forkmux what this OpenCode shows, and takes its messages. The other end is ../bridge.py.
//
// They share a private folder. This process keeps the file `open` in it open, which is how forkmux
// finds the folder of one process and never that of an earlier one with the same pid.

import fs from "node:fs"
import os from "node:os"
import path from "node:path"

import { activity, shown } from "./activity.js"
import { box, inShellMode, selection, textOf } from "./box.js"

const TICK = 100 // ms

async function tui(api) {
  const folder = makeFolder()
  const held = fs.openSync(path.join(folder, "open"), "w")
  const watcher = activity(api)
  let agents, selected, published, lastShown

  function look() {
    const editor = box(api)
    const id = shown(api)
    lastShown = id ?? lastShown
    selected = (editor && agents && selection(api, editor, agents)) || selected
    const rules = agents?.find((agent) => agent.name === selected?.agent)?.permission ?? []
    return {
      id,
      left: Boolean(lastShown && !id),
      directory: api.state.session.get(id)?.directory,
      ...watcher.status({ hasAgents: Boolean(agents), hasBox: Boolean(editor && selected) }),
      working: watcher.working(),
      retry: watcher.retry(),
      draft: editor && (inShellMode(editor) ? "!" : "") + textOf(editor),
      agent: selected?.agent,
      auto: selected?.auto,
      model: selected && modelOf(selected),
      rules: rules.filter((rule) => ["*", "edit", "bash"].includes(rule.permission)),
    }
  }

  /** Two models can share a label. Then the conversation's last one tells which is meant. */
  function modelOf({ models }) {
    if (models.length === 1) return models[0]
    return models.find((model) => model === watcher.lastModel() || model === argument("model"))
  }

  function publish() {
    const state = JSON.stringify(look())
    if (state !== published) put(path.join(folder, "state.json"), (published = state))
  }

  async function act({ submit, text, stopRetrying }) {
    const state = look()
    if (stopRetrying) return { done: await abortRetry(state) }
    if (state.status !== "idle" || state.starting) return { done: false }
    if (submit) await send(state, text)
    else if (state.draft === "") box(api).insertText(text)
    else return { done: false }
    return { done: true }
  }

  async function abortRetry({ id, retry }) {
    if (!retry) return false
    await api.client.session.abort({ sessionID: id }, { throwOnError: true })
    // At a limit of its own plans, OpenCode opens an offer, which would keep messages out.
    if (retry.reason && api.ui.dialog.open) api.ui.dialog.clear()
    return true
  }

  async function send({ id, agent, model }, text) {
    if (!watcher.used()) refuseSubstitutes()
    const [providerID, ...name] = model?.split("/") ?? []
    await watcher.sending(id, async () => {
      const loud = { throwOnError: true }
      const sessionID = id ?? (await api.client.session.create({ agent }, loud)).data.id
      await api.client.session.promptAsync(
        {
          sessionID,
          agent,
          model: model && { providerID, modelID: name.join("/") },
          variant: selected.variant,
          parts: [{ type: "text", text }],
        },
        loud,
      )
      if (!id) api.route.navigate("session", { sessionID })
      return sessionID
    })
  }

  /** For a name that it does not know, OpenCode takes its default: wider, or another vendor's. */
  function refuseSubstitutes() {
    const [agent, model] = [argument("agent"), argument("model")]
    const offers = (provider) =>
      Object.keys(provider.models).some((id) => `${provider.id}/${id}` === model)
    if (agent && !agents.some((known) => known.name === agent)) throw Error(`no agent ${agent}`)
    if (model && !api.state.provider.some(offers)) throw Error(`no model ${model}`)
  }

  async function serve(name) {
    const stem = path.join(folder, path.basename(name, ".ask"))
    // forkmux withdraws a request by removing it, so exactly one of us gets it.
    fs.renameSync(`${stem}.ask`, `${stem}.taken`)
    const request = JSON.parse(fs.readFileSync(`${stem}.taken`, "utf8"))
    fs.rmSync(`${stem}.taken`)
    const answer = await act(request).catch((error) => ({ problem: error.message ?? `${error}` }))
    publish()
    put(`${stem}.answer`, JSON.stringify(answer))
  }

  async function tick() {
    publish()
    await Promise.all(fs.readdirSync(folder).filter((name) => name.endsWith(".ask")).map(serve))
  }

  async function loadAgents() {
    const all = (await api.client.app.agents()).data
    agents = all?.filter((agent) => agent.mode !== "subagent" && !agent.hidden)
  }

  // A fault here must not reach the user's screen. forkmux reports the silence.
  const quietly = (work) => () => void work().catch(() => {})
  const timer = setInterval(quietly(tick), TICK)
  api.event.on("server.instance.disposed", quietly(loadAgents))
  api.lifecycle.onDispose(() => {
    clearInterval(timer)
    fs.closeSync(held)
    fs.rmSync(folder, { recursive: true, force: true })
  })
  quietly(loadAgents)()
}

/** The value of `--name=value` or `--name value`. */
function argument(name) {
  const words = process.argv.flatMap((word) => word.split(/(?<=^--[a-z-]+)=/))
  return words.includes(`--${name}`) ? words[words.lastIndexOf(`--${name}`) + 1] : undefined
}

function makeFolder() {
  const { XDG_STATE_HOME: state = "" } = process.env
  const base = path.isAbsolute(state) ? state : path.join(os.homedir(), ".local/state")
  const root = path.join(base, "forkmux", "opencode-bridges")
  fs.mkdirSync(root, { recursive: true, mode: 0o700 })
  for (const name of fs.readdirSync(root)) {
    if (!running(parseInt(name))) fs.rmSync(path.join(root, name), { recursive: true, force: true })
  }
  return fs.mkdtempSync(path.join(root, `${process.pid}-`))
}

function running(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

function put(file, content) {
  fs.writeFileSync(`${file}.tmp`, content, { mode: 0o600 })
  fs.renameSync(`${file}.tmp`, file)
}

export default { id: "forkmux.bridge", tui }
