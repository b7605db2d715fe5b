// Claude Code's live way: carry out each line of a Python follower, from inside the host.
// Every rule stays in Python. For an unarmed session the launcher exits at once.

// An inherited CLAUDE_PID would be that of an outer session.
const START = '[ -n "$CLAUDE_JOB_DIR" ]; CLAUDE_CODE_SESSION_ATTENDED=$? CLAUDE_PID=$PPID exec "$0" hook claude'
const hook = ($) => ["/bin/sh", "-c", START, `${$.plugin.root}/scripts/email-me`]
const ARMING = /^\s*\/email-me:remote(?:\s+(on|once|auto|off|status)\b)?(.*)$/is
const LOOK_MS = 1500
// The prompt hook can tell these from a loop's tick by itself.
const KNOWN_ORIGINS = ["composer", "bridge", "slack-ping", "channel", "task-notification"]
const LIVE_AGENTS = ["pending", "running", "waiting"]
const MOVED_ON = "The terminal has moved on to another session."
const FAILED = /^Error|^Not enough/
let interactive = false
let following = null
let turnId = null
let arming = null
let permissionMode // as of the last turn

async function tell($, session, name, fields) {
  const stdin = JSON.stringify({ session_id: session, hook_event_name: name, ...fields })
  const { stdout } = await $.process.run(hook($), { stdin, timeoutMs: 120000 })
  return stdout ? JSON.parse(stdout) : {}
}

async function submit($, { session, ref, text }) {
  const result =
    session === (await $.session.id())
      ? await $.prompt.submit({ text, asUser: true, wait: false }).catch((error) => ({ drop: String(error) }))
      : { drop: MOVED_ON }
  if (result.drop !== undefined) await tell($, session, "Refused", { reason: ref, message: result.drop })
}

async function perform($, { session, ref, command }) {
  const fault =
    session === (await $.session.id())
      ? await $.command.run({ command }).then(({ text }) => (FAILED.test(text ?? "") ? text : undefined), String)
      : MOVED_ON
  await tell($, await $.session.id(), fault ? "Refused" : "Performed", { reason: ref, message: fault })
}

// An abort moves the running command to the background, and names it in that call's result.
async function abortedCommands($, running) {
  for (let tries = 0; tries < 40 && running.length; tries++) {
    const results = (await $.session.messages({ last: 20 })).flatMap((message) => message.toolResults ?? [])
    const ours = results.filter((result) => running.includes(result.tool_use_id))
    if (ours.length === running.length) return ours.flatMap(({ text }) => /background with ID: (\w+)/.exec(text)?.[1] ?? [])
    await $.clock.sleep(50)
  }
  return []
}

async function halt($, { session, halt: notice, turn }) {
  const aborting = turn && turnId
  let tasks = []
  if (aborting) {
    const calls = (await $.session.messages({ last: 20 })).flatMap((message) => message.toolUses)
    const running = calls.filter((call) => call.tool === "Bash" && call.text === undefined && !call.input.run_in_background)
    await $.turn.abort({ turnId }).catch(() => {})
    $.ui.log(notice)
    tasks = await abortedCommands($, running.map((call) => call.tool_use_id))
  }
  const agents = (await $.agent.list()).filter((agent) => LIVE_AGENTS.includes(agent.status))
  for (const task_id of [...tasks, ...agents.map((agent) => agent.id)]) {
    await $.tool.call({ tool: "TaskStop", task_id }).catch(() => {})
  }
  await tell($, session, "Halted", { reason: aborting ? "turn" : "" })
}

async function relay($, ready) {
  const event = { session_id: await $.session.id(), hook_event_name: "Follow", cwd: await $.session.cwd() }
  let pending = ""
  for await (const { stream, text } of $.process.spawn({ argv: hook($), input: JSON.stringify(event) })) {
    if (stream !== "stdout") continue
    const lines = (pending + text).split("\n")
    pending = lines.pop()
    for (const line of lines.map((each) => JSON.parse(each))) {
      if (line.ready) ready(), $.ui.status(line.ready)
      if (line.ref) void (line.command ? perform($, line) : submit($, line))
      if (line.halt) void halt($, line)
      if (line.show) $.ui.log(line.show)
    }
  }
}

// Resolves once a follower is waiting or has declined, so that the Stop hook knows whether to block.
function follow($) {
  if (!interactive) return
  following ??= new Promise((resolve) => {
    let wasReady = false
    const ended = () => {
      following = null
      resolve()
      if (wasReady) $.ui.status(undefined)
      // It may have been killed. If the session was disarmed instead, the next one declines.
      if (wasReady) $.clock.sleep(1000).then(() => follow($), () => {})
    }
    relay($, () => ((wasReady = true), resolve())).then(ended, ended)
  })
  return following
}

async function heldBack($, { origin, text }) {
  const ours = origin.name === "email-me" || text.startsWith("/email-me:")
  if (!interactive || ours || KNOWN_ORIGINS.includes(origin.kind)) return
  return (await tell($, await $.session.id(), "Unbidden", {})).stopReason
}

// At Enter, since the host would queue the command behind a running turn, and show its answer as an error.
async function arm($, e, next) {
  const [typed, mode, task] = ARMING.exec((await $.prompt.read()).text) ?? []
  const plain = typed && !task.trim()
  if (!plain && !(mode && turnId)) return next(e)
  const fields = { prompt: `/email-me:remote ${mode ?? ""}`, cwd: await $.session.cwd(), permission_mode: permissionMode }
  if (turnId) fields.mid_turn = true
  arming = tell($, await $.session.id(), "UserPromptSubmit", fields).then(({ stopReason, systemMessage }) => {
    $.ui.log(stopReason ?? systemMessage)
    void follow($)
  }, () => {})
  if (!plain) return next(e)
  void $.prompt.fill({ text: "", mode: "replace" })
  return {}
}

async function stateFolder($) {
  return (await $.env.get("EMAIL_ME_HOME")) || `${await $.env.get("HOME")}/.email-me`
}

// Only the mod is told the cost, and /status must not wait for it.
async function saveUsage($, { context, cost }) {
  const [state, session] = [await stateFolder($), await $.session.id()]
  if (await $.fs.exists(`${state}/armed/${session}`)) {
    await $.fs.write(`${state}/gate/${session}.usage`, JSON.stringify({ context, cost }))
  }
}

// A shell or a mail can arm a session that is idle, and then no event comes.
async function lookOut($) {
  const state = await stateFolder($)
  let armed = false
  $.clock.every(LOOK_MS, async () => {
    const before = armed
    armed = !following && (await $.fs.exists(`${state}/armed/${await $.session.id()}`))
    if (armed && !before) void follow($)
  })
}

async function thenFollow($, e, next) {
  const result = await next(e)
  // One that is starting now may have looked before this event armed the session.
  void Promise.resolve(following).then(() => follow($))
  return result
}

export function register(on) {
  on("session.start", ($, e, next) => {
    interactive = e.isInteractive
    if (interactive) void follow($), void lookOut($)
    return next(e)
  })
  on("ui.key", { action: "chat:submit" }, arm)
  on("ui.key", { action: "chat:cycleMode" }, ($, e, next) => ((permissionMode = undefined), next(e)))
  on("classic.UserPromptSubmit", ($, e, next) => ((permissionMode = e.permission_mode), next(e)))
  on("classic.SessionStart", thenFollow)
  on("classic.PermissionRequest", async ($, e, next) => (await arming, next(e)))
  on("classic.Stop", async ($, e, next) => ((permissionMode = e.permission_mode), await arming, await follow($), next(e)))
  on("classic.StopFailure", async ($, e, next) => (await arming, await follow($), next(e)))
  on("session.measure", ($, e, next) => (saveUsage($, e).catch(() => {}), next(e)))
  on("turn.start", ($, e, next) => (e.agentId || (turnId = e.turnId), next(e)))
  on("turn.complete", ($, e, next) => (e.turnId === turnId && (turnId = null), next(e)))
  on("prompt.submit", async ($, e, next) => {
    const drop = await heldBack($, e)
    return drop ? { drop } : thenFollow($, e, next)
  })
}
