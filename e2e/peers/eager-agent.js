// An ACP agent for the console's tests. It asks for two permissions at once, and streams text while they are open.
// Once the first is decided, it ends its turn without waiting for the second.
import { Readable, Writable } from "node:stream";
import { agent, methods, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk/unstable";

const sessionId = "only";
const options = ["allow_once", "reject_once"].map((kind) => ({ optionId: kind, name: kind, kind }));

async function prompt({ client }) {
  const update = (sessionUpdate, fields) => client.notify(methods.client.session.update, { sessionId, update: { sessionUpdate, ...fields } });
  const ask = (kind) => client.request(methods.client.session.requestPermission, { sessionId, options, toolCall: { toolCallId: kind, title: kind, kind } });
  const first = ask("edit");
  ask("delete").catch(() => undefined);
  let line = 0;
  const talking = setInterval(() => update("agent_message_chunk", { content: { type: "text", text: `Line ${++line}.\n\n` } }), 150);
  await first;
  clearInterval(talking);
  await update("tool_call_update", { toolCallId: "edit", status: "completed" });
  return { stopReason: "end_turn" };
}

const connection = agent({ name: "eager" })
  .onRequest(methods.agent.initialize, () => ({ protocolVersion: PROTOCOL_VERSION }))
  .onRequest(methods.agent.session.new, () => ({ sessionId }))
  .onRequest(methods.agent.session.prompt, prompt)
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));

await connection.closed;
process.exit();
