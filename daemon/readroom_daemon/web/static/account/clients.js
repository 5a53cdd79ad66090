import { select, snippet } from "../common/controls.js";
import { fill, h } from "../common/dom.js";
import { section } from "../common/layout.js";

function settings(url) {
  const mcp = { type: "http", url: `${url}/mcp`, headers: { Authorization: "Bearer TOKEN" } };
  return {
    "Command line": `readroom login ${url}\nreadroom ask REPO "How does sign-in work?"`,
    MCP: JSON.stringify({ mcpServers: { readroom: mcp } }, null, 2),
    "OpenAI-style": `OPENAI_BASE_URL=${url}/v1\nOPENAI_API_KEY=TOKEN\n# The model is a repository's name.`,
    "Ollama-style": `Host:   ${url}\nHeader: Authorization: Bearer TOKEN\nModel:  a repository's name`,
  };
}

export function clientSettings() {
  const all = settings(location.origin);
  const shown = h("div");
  const show = () => fill(shown, snippet(all[client.value], undefined, "Copy settings"));
  const client = select({ "aria-label": "Client", onchange: show }, Object.keys(all));
  show();
  return section("Other clients", "Each needs one of your tokens.", h("div.fields", client), shown);
}
