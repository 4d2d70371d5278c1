// fencepost's plugin for OpenCode. `fencepost install` writes it and undoes any edit.
// It only passes events to the program and carries out the answers.
import { execFile } from "node:child_process";

const PROGRAM = "fencepost";
const LIMITS = { timeout: 60_000, maxBuffer: 256 << 20 };
const NOT_SCANNED = "fencepost did not run, so tool output is not scanned for prompt injection.";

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

  const ask = async (hook, input, output) => {
    const id = input.sessionID;
    if (!sessions.has(id)) sessions.set(id, { top: topOf(id).catch(() => id) });
    const session = sessions.get(id);
    const payload = { hook, directory, top: await session.top, input, output };
    const reply = await run(payload)
      .then((stdout) => JSON.parse(stdout || "{}"))
      .catch(() => (hook === "start" ? { context: NOT_SCANNED, toast: NOT_SCANNED } : { failed: true }));
    if (reply.toast) {
      const body = { title: "fencepost", message: reply.toast, variant: "warning", duration: 20_000 };
      client.tui.showToast({ body }).catch(() => {});
    }
    if (reply.halt) session.halted = true;
    if (reply.deny) throw new Error(reply.deny);
    return reply;
  };

  return {
    "chat.message": async (input, output) => {
      const { context } = await ask("chat.message", input, output);
      if (context) output.message.system = [output.message.system, context].filter(Boolean).join("\n\n");
    },

    "tool.execute.before": (input, output) => ask("tool.execute.before", input, output),

    "tool.execute.after": async (input, output) => {
      if (!output) return;
      const reply = await ask("tool.execute.after", input, output);
      const context = reply.failed ? NOT_SCANNED : reply.context;
      Object.assign(output, reply.output);
      if (context && output.content) output.content.push({ type: "text", text: context });
      else if (context) output.output += `\n\n${context}`;
    },

    // This comes before each request to the model. An abort any earlier would store the original output.
    "experimental.chat.system.transform": async (input, output) => {
      const session = sessions.get(input.sessionID);
      if (!session) return;
      if (session.halted) {
        session.halted = false;
        await client.session.abort({ path: { id: await session.top } });
      }
      const { context } = await (session.start ??= ask("start", { sessionID: input.sessionID }));
      if (context) output.system.push(context);
    },
  };
};
