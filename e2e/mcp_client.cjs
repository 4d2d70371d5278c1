// Uses all that a reference server offers through the official SDK's client, and fails on an error.
// The arguments are a directory to work in, and then the server's command.

const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");
const types = require("@modelcontextprotocol/sdk/types.js");

const [directory, command, ...args] = process.argv.slice(2);
const path = `${directory}/soup.md`;
const CALLS = {
  echo: { message: "Hello, wörld" },
  "get-sum": { a: 1, b: 2 },
  "get-tiny-image": {},
  "get-annotated-message": { messageType: "error", includeImage: true },
  "get-resource-links": { count: 3 },
  "get-resource-reference": { resourceType: "Blob", resourceId: 2 },
  "get-structured-content": { location: "Chicago" },
  "trigger-long-running-operation": { duration: 0.2, steps: 2 },
  "trigger-sampling-request": { prompt: "Name a soup." },
  "trigger-elicitation-request": {},
  write_file: { path, content: "# Soup\n\nSimmer for an hour.\n" },
  read_text_file: { path },
  read_multiple_files: { paths: [path, `${directory}/missing.md`] },
  edit_file: { path, edits: [{ oldText: "an hour", newText: "two hours" }] },
  get_file_info: { path },
  list_directory: { path: directory },
  directory_tree: { path: directory },
};

async function main() {
  const capabilities = { sampling: {}, elicitation: {} };
  const client = new Client({ name: "test", version: "1" }, { capabilities });
  const reply = { model: "mock", role: "assistant", content: { type: "text", text: "Leek." } };
  client.setRequestHandler(types.CreateMessageRequestSchema, () => reply);
  client.setRequestHandler(types.ElicitRequestSchema, () => ({ action: "decline" }));
  await client.connect(new StdioClientTransport({ command, args }));

  const offered = (await client.listTools()).tools.map((tool) => tool.name);
  for (const [name, input] of Object.entries(CALLS)) {
    if (offered.includes(name)) {
      await client.callTool({ name, arguments: input }, undefined, { onprogress() {} });
      console.log(name);
    }
  }
  if (client.getServerCapabilities().resources) {
    await client.listResourceTemplates();
    for (const { uri } of (await client.listResources()).resources) {
      await client.readResource({ uri });
    }
  }
  if (client.getServerCapabilities().prompts) {
    for (const prompt of (await client.listPrompts()).prompts) {
      if (!prompt.arguments?.length) await client.getPrompt({ name: prompt.name });
    }
  }
  await client.close();
}

main();
