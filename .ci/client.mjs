// Has the official TypeScript client list, get and complete, on both transports and in both
// eras of the protocol. Usage: client.mjs URL COMMAND [ARGUMENT]...
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [url, command, ...args] = process.argv.slice(2);
const name = "test_prompt_with_arguments";

const transports = {
  http: () => new StreamableHTTPClientTransport(new URL(url)),
  stdio: () => new StdioClientTransport({ command, args, env: process.env }),
};

async function exercise(client) {
  const { prompts } = await client.listPrompts();
  assert.equal(prompts.length, 4);
  assert.deepEqual(prompts.find((p) => p.name === name).arguments.map((a) => a.name), ["arg1", "arg2"]);

  const { messages } = await client.getPrompt({ name, arguments: { arg1: "é\n😀", arg2: '"\\' } });
  assert.deepEqual(messages, [{ role: "user", content: { type: "text", text: `Prompt with arguments: arg1='é\n😀', arg2='"\\'` } }]);
  await assert.rejects(client.getPrompt({ name }), { code: -32602 });

  const { completion } = await client.complete({ ref: { type: "ref/prompt", name }, argument: { name: "arg1", value: "par" } });
  assert.deepEqual(completion.values, ["paris", "park", "party"]);
}

for (const [transport, open] of Object.entries(transports)) {
  for (const [version, mode] of [["2025-11-25", "legacy"], ["2026-07-28", "auto"]]) {
    const client = new Client({ name: "promptcell-check", version: "1" }, { versionNegotiation: { mode } });
    const errors = [];
    client.onerror = (error) => errors.push(error);
    await client.connect(open());
    assert.equal(client.getNegotiatedProtocolVersion(), version);
    await exercise(client);
    assert.deepEqual(errors, []);
    await client.close();
    console.log(`ok    ${version} TypeScript client over ${transport}`);
  }
}
