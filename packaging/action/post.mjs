// The end of a guarded job. A halted agent exits 0, so the job would pass with its work undone.

import { run, step } from "./runner.mjs";

await step(() => {
  if (!process.env.STATE_guarded) return;
  const { binary, started } = JSON.parse(process.env.STATE_guarded);
  const status = run(binary, ["log", "--check", "--since", started]);
  if (status === 1) throw new Error("the agent was blocked, or one of its calls was refused");
  if (status !== 0) throw new Error("nothing shows that the hook guarded an agent in this job");
});
