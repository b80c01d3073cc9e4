// An ACP agent on the protocol's own SDK, which the gateway starts. It keeps its sessions in the folder SESSIONS, and without one
// cannot load any. A call's text is all of the prompt's, and its history is what the session itself remembers.
import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { agent, methods, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk/unstable";
import { direct, download } from "./director.js";

const folder = process.env.SESSIONS;
const models = ["small", "large"];
const kinds = ["read", "edit", "delete", "move", "search", "execute", "think", "fetch"];
const sessions = new Map();
const running = new Map();

function find(id) {
  if (!sessions.has(id)) throw RequestError.resourceNotFound(id);
  return sessions.get(id);
}

function save(session) {
  if (folder) writeFileSync(join(folder, session.id), JSON.stringify(session));
}

const update = (client, session, sessionUpdate, fields) =>
  client.notify(methods.client.session.update, { sessionId: session.id, update: { sessionUpdate, ...fields } });

const textOf = (text) => ({ content: { type: "text", text } });

// The protocol has a fixed list of kinds, so any other name is only the title.
const callOf = ({ id, name }) => ({ toolCallId: id, title: name, kind: kinds.includes(name) ? name : "other" });

const optionsOf = (session) => [
  { id: "model", name: "Model", category: "model", type: "select", currentValue: session.model, options: models.map((value) => ({ value, name: value })) },
];

// As real agents do, it lists its commands just after it has answered.
function open(client, session) {
  sessions.set(session.id, session);
  const availableCommands = [{ name: "review", description: "Reviews the changes", input: { hint: "what to review" } }];
  setTimeout(() => update(client, session, "available_commands_update", { availableCommands }));
  return { configOptions: optionsOf(session) };
}

async function fileOf(block) {
  switch (block.type) {
    case "image":
      return { name: "", mimeType: block.mimeType, data: block.data };
    case "resource":
      return { name: "", mimeType: block.resource.mimeType, data: Buffer.from(block.resource.text).toString("base64") };
    default:
      return { name: block.name, mimeType: block.mimeType, data: await download(block.uri) };
  }
}

async function ask(client, session, request) {
  const toolCall = callOf(request);
  await update(client, session, "tool_call", { ...toolCall, status: "pending", rawInput: request.arguments });
  const options = ["allow_always", "allow_once", "reject_always", "reject_once"].map((kind) => ({ optionId: kind, name: kind, kind }));
  const { outcome } = await client.request(methods.client.session.requestPermission, { sessionId: session.id, toolCall: { toolCallId: request.id }, options });
  if (outcome.optionId?.endsWith("always")) throw new Error("the gateway gave a lasting answer");
  return outcome;
}

/** Does what the director says to a call, and adds to the turn's text and usage. */
async function act(client, session, call, turn) {
  for await (const action of direct(call, turn.signal)) {
    const text = action.text ?? action.question;
    if (text) {
      turn.text += text;
      await update(client, session, "agent_message_chunk", textOf(text));
    } else if (action.thought) {
      await update(client, session, "agent_thought_chunk", textOf(action.thought));
    } else if (action.toolStart) {
      await update(client, session, "tool_call", { ...callOf(action.toolStart), status: "in_progress" });
    } else if (action.toolEnd) {
      await update(client, session, "tool_call_update", { toolCallId: action.toolEnd.id, status: action.toolEnd.failed ? "failed" : "completed" });
    } else if (action.file) {
      const { name, mimeType, data } = action.file;
      const resource = { uri: `file:///${encodeURIComponent(name)}`, mimeType, blob: data };
      await update(client, session, "agent_message_chunk", { content: { type: "resource", resource } });
    } else if (action.usage) {
      turn.inputTokens += action.usage.input ?? 0;
      turn.outputTokens += action.usage.output ?? 0;
    } else if (action.ask) {
      const outcome = await ask(client, session, action.ask);
      if (outcome.outcome === "cancelled") return;
      const allowed = outcome.optionId === "allow_once";
      if (!allowed) await update(client, session, "tool_call_update", { toolCallId: action.ask.id, status: "failed" });
      return act(client, session, { session: session.id, allowed }, turn);
    } else if (action.fail) {
      throw new RequestError(-32603, action.fail);
    } else if (action.crash) {
      await new Promise((flushed) => process.stdout.write("", flushed));
      process.exit(1);
    }
  }
}

async function prompt({ params, client }) {
  const session = find(params.sessionId);
  if (running.has(session.id)) throw RequestError.invalidRequest("the session has a prompt open");
  const controller = new AbortController();
  running.set(session.id, controller);
  const turn = { signal: controller.signal, text: "", inputTokens: 0, outputTokens: 0 };
  try {
    const text = params.prompt.map((block) => block.text ?? "").join("");
    const files = await Promise.all(params.prompt.filter((block) => block.type !== "text").map(fileOf));
    const history = session.messages.map((message) => message.text);
    session.messages.push({ from: "user", text });
    save(session);
    await act(client, session, { session: session.id, text, history, files, model: session.model }, turn);
  } catch (error) {
    if (!turn.signal.aborted) throw error;
  } finally {
    running.delete(session.id);
    if (turn.text) session.messages.push({ from: "agent", text: turn.text });
    save(session);
  }
  const { inputTokens, outputTokens } = turn;
  const totalTokens = inputTokens + outputTokens;
  return { stopReason: turn.signal.aborted ? "cancelled" : "end_turn", usage: totalTokens ? { inputTokens, outputTokens, totalTokens } : undefined };
}

const connection = agent({ name: "peer" })
  .onRequest(methods.agent.initialize, ({ params }) => {
    const { fs, terminal } = params.clientCapabilities ?? {};
    if (fs?.readTextFile || fs?.writeTextFile || terminal) throw new Error("the gateway offered its files or a terminal");
    return {
      protocolVersion: PROTOCOL_VERSION,
      agentInfo: { name: "peer", version: "1.0.0" },
      agentCapabilities: { loadSession: Boolean(folder), promptCapabilities: { image: true } },
    };
  })
  .onRequest(methods.agent.session.new, ({ client }) => {
    const session = { id: randomUUID(), model: models[0], messages: [] };
    save(session);
    return { sessionId: session.id, ...open(client, session) };
  })
  .onRequest(methods.agent.session.load, async ({ params, client }) => {
    if (!folder) throw RequestError.methodNotFound(methods.agent.session.load);
    const path = join(folder, params.sessionId);
    if (!existsSync(path)) throw RequestError.resourceNotFound(params.sessionId);
    const session = JSON.parse(readFileSync(path));
    for (const { from, text } of session.messages) await update(client, session, `${from}_message_chunk`, textOf(text));
    return open(client, session);
  })
  .onRequest(methods.agent.session.setConfigOption, ({ params }) => {
    const session = find(params.sessionId);
    if (params.configId !== "model" || !models.includes(params.value)) throw RequestError.invalidParams();
    session.model = params.value;
    save(session);
    return { configOptions: optionsOf(session) };
  })
  .onRequest(methods.agent.session.prompt, prompt)
  .onNotification(methods.agent.session.cancel, ({ params }) => running.get(params.sessionId)?.abort())
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));

await connection.closed;
process.exit();
