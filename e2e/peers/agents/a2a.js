// An A2A agent on the protocol's own SDK. STREAMING=off makes its clients poll, and BINDING=HTTP+JSON replaces JSON-RPC.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { AgentCard, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, DefaultRequestHandler, InMemoryTaskStore } from "@a2a-js/sdk/server";
import { agentCardHandler, jsonRpcHandler, restHandler, UserBuilder } from "@a2a-js/sdk/server/express";
import express from "express";
import { direct, download, listen } from "./director.js";

const binding = process.env.BINDING ?? "JSONRPC";
const card = AgentCard.fromJSON({
  name: "Directed agent",
  description: "Does what a test tells it to",
  version: "1.0.0",
  supportedInterfaces: [{ url: `http://127.0.0.1:${process.env.PORT}/a2a`, protocolBinding: binding, protocolVersion: "1.0" }],
  capabilities: { streaming: process.env.STREAMING !== "off" },
  defaultInputModes: ["*/*"],
  defaultOutputModes: ["*/*"],
});

/** The executions under way, by task, and the connections that brought the messages, by message. */
const running = new Map();
const sockets = new Map();

/** A crash loses its task, as the end of the process would. */
class Store extends InMemoryTaskStore {
  crashed = new Set();

  async load(id, context) {
    return this.crashed.has(id) ? undefined : super.load(id, context);
  }
}
const store = new Store();

async function callFor({ contextId, userMessage }) {
  const texts = [];
  const files = [];
  for (const { content, filename: name, mediaType: mimeType } of userMessage.parts) {
    if (content.$case === "text") texts.push(content.value);
    if (content.$case === "raw") files.push({ name, mimeType, data: Buffer.from(content.value).toString("base64") });
    if (content.$case === "url") files.push({ name, mimeType, data: await download(content.value) });
  }
  return { session: contextId, text: texts.join("\n"), files };
}

function publishStatus(bus, ids, state, text) {
  const message = text && { ...ids, messageId: randomUUID(), role: "ROLE_AGENT", parts: [{ text }] };
  const status = { state, message, timestamp: new Date().toISOString() };
  bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...ids, status })));
}

function publishArtifact(bus, ids, artifactId, part, flags) {
  bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ ...ids, ...flags, artifact: { artifactId, parts: [part] } })));
}

async function act(request, bus, ids, signal) {
  const textId = randomUUID();
  let append = false;
  for await (const action of direct(await callFor(request), signal)) {
    if (action.text) {
      publishArtifact(bus, ids, textId, { text: action.text }, { append });
      append = true;
    }
    if (action.file) {
      const { name, mimeType, data } = action.file;
      publishArtifact(bus, ids, randomUUID(), { raw: data, filename: name, mediaType: mimeType }, { lastChunk: true });
    }
    if (action.thought) publishStatus(bus, ids, "TASK_STATE_WORKING", action.thought);
    if (action.question) return publishStatus(bus, ids, "TASK_STATE_INPUT_REQUIRED", action.question);
    if (action.fail) return publishStatus(bus, ids, "TASK_STATE_FAILED", action.fail);
    if (action.crash) {
      // What has been published is written first.
      await new Promise(setImmediate);
      store.crashed.add(ids.taskId);
      return sockets.get(request.userMessage.messageId)?.destroy();
    }
  }
  publishStatus(bus, ids, "TASK_STATE_COMPLETED");
}

const executor = {
  async execute(request, bus) {
    const ids = { taskId: request.taskId, contextId: request.contextId };
    const abort = new AbortController();
    running.set(ids.taskId, abort);
    const status = { state: "TASK_STATE_SUBMITTED", timestamp: new Date().toISOString() };
    bus.publish(AgentEvent.task(request.task ?? Task.fromJSON({ id: ids.taskId, contextId: ids.contextId, status })));
    publishStatus(bus, ids, "TASK_STATE_WORKING");
    try {
      await act(request, bus, ids, abort.signal);
    } catch (error) {
      if (!abort.signal.aborted) throw error;
    } finally {
      running.delete(ids.taskId);
      sockets.delete(request.userMessage.messageId);
    }
  },

  async cancelTask(taskId, bus) {
    publishStatus(bus, { taskId }, "TASK_STATE_CANCELED");
    running.get(taskId)?.abort();
  },
};

const requestHandler = new DefaultRequestHandler(card, store, executor);
const handler = binding === "JSONRPC" ? jsonRpcHandler : restHandler;

function rememberSocket(request, _response, next) {
  const message = (request.body?.params ?? request.body)?.message;
  if (message) sockets.set(message.messageId, request.socket);
  next();
}

const app = express();
app.use("/.well-known/agent-card.json", agentCardHandler({ agentCardProvider: requestHandler }));
// The limit on a request stays at the SDK's default of 100 KB.
app.use("/a2a", express.json(), rememberSocket, handler({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
listen(createServer(app));
