// fencepost's plugin for OpenCode. `fencepost install` writes it and undoes any edit.
// It only passes events to the program and carries out the answers.
import { execFile } from "node:child_process";

const PROGRAM = "fencepost";
const LIMITS = { timeout: 60_000, maxBuffer: 256 << 20 };
const NOT_SCANNED = "fencepost did not run, so tool output was not scanned for prompt injection.";

// Shared with a second copy of this plugin, which would scan the first one's warnings.
const answered = (globalThis[Symbol.for("fencepost")] ??= new WeakSet());

const run = (payload) =>
  new Promise((resolve, reject) => {
    const done = (error, stdout) => (error ? reject(error) : resolve(stdout));
    const child = execFile(PROGRAM, ["hook", "--agent", "opencode"], LIMITS, done);
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });

export const Fencepost = async ({ client, directory }) => {
  const sessions = new Map();

  // A subagent has a session of its own, but shares the latch and the taint of the top one.
  const topOf = async (id) => {
    const parent = (await client.session.get({ path: { id } })).data?.parentID;
    return parent ? topOf(parent) : id;
  };

  // The toast waits, since the client's own for a refused prompt gives no reason and would cover it.
  const tell = (message) => {
    const body = { message, variant: "warning", duration: 30_000 };
    if (process.argv.includes("run")) console.error(message);
    else setTimeout(() => client.tui.showToast({ body }).catch(() => {}), 1000);
  };

  const ask = async (hook, input, output) => {
    if (answered.has(input)) return {};
    const id = input.sessionID;
    if (!sessions.has(id)) sessions.set(id, { top: topOf(id).catch(() => id) });
    const session = sessions.get(id);
    let reply;
    try {
      const payload = { hook, directory, top: await session.top, input, output };
      reply = JSON.parse((await run(payload)) || "{}");
      answered.add(input);
    } catch {
      reply = { context: NOT_SCANNED, toast: !session.failed && NOT_SCANNED };
      session.failed = true;
    }
    if (reply.toast) tell(reply.toast);
    if (reply.halt || hook === "chat.message") session.halted = reply.halt;
    if (reply.deny) throw new Error(reply.deny);
    return reply;
  };

  return {
    "chat.message": async (input, output) => {
      const { context } = await ask("chat.message", input, output);
      if (context) output.message.system = `${output.message.system ?? ""}\n\n${context}`;
    },

    "tool.execute.before": (input, output) => ask("tool.execute.before", input, output),

    "tool.execute.after": async (input, output) => {
      if (!output) return;
      const { context, output: replacement } = await ask("tool.execute.after", input, output);
      Object.assign(output, replacement);
      if (context && output.content) output.content.push({ type: "text", text: context });
      else if (context) output.output += `\n\n${context}`;
    },

    "experimental.session.compacting": (input) => ask("compacting", input),

    // This comes before each request. An abort any earlier would store the original output.
    "experimental.chat.system.transform": async (input, output) => {
      const session = sessions.get(input.sessionID);
      if (!session) return;
      if (session.halted) await client.session.abort({ path: { id: await session.top } });
      const { context } = await (session.start ??= ask("start", { sessionID: input.sessionID }));
      if (context) output.system.push(context);
    },
  };
};
