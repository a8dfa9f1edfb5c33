// forkmux: `/child TASK`. `forkmux setup` wrote this file.

import { execFile } from "node:child_process"

const [PROGRAM, ...ARGUMENTS] = HOOK

export default function (pi) {
  pi.registerCommand("child", {
    description: "Fork this conversation into a pane",
    async handler(child, ctx) {
      const call = { child, session: ctx.sessionManager.getSessionId() }
      const [error, output, errors] = await new Promise((done) => {
        const hook = execFile(PROGRAM, ARGUMENTS, { cwd: ctx.cwd }, (...result) => done(result))
        hook.stdin.on("error", () => {}) // a hook that did not start is reported below
        hook.stdin.end(JSON.stringify(call))
      })
      ctx.ui.notify(output.trim() || errors.trim() || error?.message, error ? "error" : "info")
    },
  })
}
