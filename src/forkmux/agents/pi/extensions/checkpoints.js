// forkmux: a checkpoint of the files at each turn. `forkmux setup` wrote this file.

import { execFile } from "node:child_process"

const [PROGRAM, ...ARGUMENTS] = HOOK

function take(moment, ctx, turn) {
  if (!ctx.sessionManager.getSessionFile()) return // as with --no-session
  return new Promise((done) => {
    const hook = execFile(PROGRAM, [...ARGUMENTS, moment, "turn"], { cwd: ctx.cwd }, () => done())
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify({ session_id: ctx.sessionManager.getSessionId(), turn }))
  })
}

export default function (pi) {
  // A message that was typed during a tool call starts when the model is given it.
  pi.on("message_start", async ({ message }, ctx) => {
    if (message.role === "user") await take("start", ctx, String(message.timestamp))
  })
  pi.on("agent_settled", (_, ctx) => take("end", ctx))
}
