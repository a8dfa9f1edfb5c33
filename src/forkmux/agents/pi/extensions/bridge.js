// forkmux: tells which conversation this Pi shows and what it is doing, and takes messages.

import fs from "node:fs"
import os from "node:os"
import path from "node:path"

const { XDG_STATE_HOME = "" } = process.env
const STATE = path.isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : `${os.homedir()}/.local/state`
const FILE = `${STATE}/forkmux/pi/${process.pid}`
const CHANGES = ["agent_start", "agent_settled", "model_select", "session_before_compact"]

/** One for the process, since Pi loads an extension again for each session, and from each path. */
function open() {
  const bridge = { isLoaded: true, pi: null, ctx: null, dialog: null, publish }
  let published

  function state() {
    const { pi, ctx, dialog } = bridge
    if (!ctx) return { starting: true }
    return {
      mode: ctx.mode,
      id: ctx.sessionManager.getSessionId(),
      cwd: ctx.cwd,
      status: dialog !== null ? "waiting" : ctx.isIdle() ? "idle" : "busy",
      dialog,
      draft: ctx.ui.getEditorText(),
      model: ctx.model && `${ctx.model.provider}/${ctx.model.id}`,
      tools: pi.getActiveTools(),
      // Pi overwrites the arguments that other processes can see.
      arguments: process.argv.slice(2).filter((_, n, all) => all[n - 1] !== "--api-key"),
    }
  }

  function publish() {
    try {
      if (!bridge.isLoaded) return fs.rmSync(`${FILE}.json`, { force: true })
      const now = state()
      if (JSON.stringify(now) !== published || !fs.existsSync(`${FILE}.json`)) {
        fs.mkdirSync(path.dirname(FILE), { recursive: true, mode: 0o700 })
        fs.writeFileSync(`${FILE}.new`, JSON.stringify(now), { mode: 0o600 })
        fs.renameSync(`${FILE}.new`, `${FILE}.json`)
        published = JSON.stringify(now)
      }
      if (now.status !== "idle") return
      take("send", (text) => bridge.pi.sendUserMessage(text, { deliverAs: "followUp" }))
      if (!now.draft) take("fill", (text) => bridge.ctx.ui.setEditorText(text))
    } catch {
      // A full disk must not end Pi, and forkmux may have taken its message back.
    }
  }

  function take(kind, act) {
    if (!fs.existsSync(`${FILE}.${kind}`)) return
    const text = fs.readFileSync(`${FILE}.${kind}`, "utf8")
    fs.unlinkSync(`${FILE}.${kind}`) // only one side can, which settles whether it was delivered
    act(text)
  }

  // An earlier process with this pid may have left these.
  for (const kind of ["send", "fill"]) fs.rm(`${FILE}.${kind}`, () => {})
  process.on("exit", () => published && fs.rmSync(`${FILE}.json`, { force: true }))
  setInterval(publish, 100).unref() // no event tells of a change to the draft
  return bridge
}

export default function (pi) {
  if (!process.stdin.isTTY && !process.stdout.isTTY) return
  const bridge = (globalThis[Symbol.for("forkmux")] ??= open())
  const change = (facts) => Object.assign(bridge, facts).publish()
  change({ isLoaded: true })
  pi.on("session_start", (_, ctx) => change({ isLoaded: true, pi, ctx, dialog: null }))
  // This file may be gone by the time of a reload.
  pi.on("session_shutdown", ({ reason }) => change({ ctx: null, isLoaded: reason !== "reload" }))
  pi.on("ui_prompt_start", ({ title }) => change({ dialog: title ?? "" }))
  pi.on("ui_prompt_end", () => change({ dialog: null }))
  for (const event of CHANGES) pi.on(event, () => bridge.publish())
  // Until the next entry, only Pi's memory would know which branch /tree has moved to.
  pi.on("session_tree", () => void (bridge.pi === pi && pi.appendEntry("forkmux-branch")))
}
