// An AG-UI agent that keeps no thread. It refuses an input that the SDK's schema refuses, or that breaks the rules of interrupts,
// and checks its own events against the SDK too.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { EventSchema, RunAgentInputSchema } from "@ag-ui/core/schemas";
import { EventEncoder } from "@ag-ui/encoder";
import { direct, download, listen } from "./director.js";

/** The open interrupt of each thread. */
const open = new Map();

const partsOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content ?? []);
const textOf = (message) => partsOf(message).map((part) => part.text ?? "").join("");

async function fileOf({ source, metadata }) {
  return { name: metadata?.filename, mimeType: source.mimeType, data: source.type === "data" ? source.value : await download(source.value) };
}

/** Throws unless the input settles exactly the open interrupt, and has the call that a decision is about. */
async function callOf({ threadId: session, messages, resume = [] }) {
  const waiting = open.get(session);
  if (resume.map((entry) => entry.interruptId).join() !== (waiting?.id ?? "")) throw new Error("resume does not match the open interrupts");
  const resolved = resume[0]?.status === "resolved";
  if (resolved && waiting.toolCallId && !messages.some((m) => m.toolCalls?.some((call) => call.id === waiting.toolCallId))) {
    throw new Error("the call is not among the messages");
  }
  open.delete(session);
  if (resolved && waiting.toolCallId) return { session, allowed: resume[0].payload.approved };
  const spoken = messages.filter((m) => m.role !== "tool" && m.role !== "reasoning");
  const last = spoken.pop();
  const files = await Promise.all(partsOf(last).filter((part) => part.source).map(fileOf));
  return { session, text: resolved ? resume[0].payload : textOf(last), history: spoken.map(textOf).filter(Boolean), files };
}

function* toolCall(toolCallId, toolCallName, args = {}) {
  yield { type: "TOOL_CALL_START", toolCallId, toolCallName };
  yield { type: "TOOL_CALL_ARGS", toolCallId, delta: JSON.stringify(args) };
  yield { type: "TOOL_CALL_END", toolCallId };
}

const result = (toolCallId, content) => ({ type: "TOOL_CALL_RESULT", messageId: randomUUID(), toolCallId, content });

async function* run(input, signal) {
  const { threadId, runId } = input;
  yield { type: "RUN_STARTED", threadId, runId };
  const decided = open.get(threadId)?.toolCallId;
  let call;
  try {
    call = await callOf(input);
  } catch (error) {
    return yield { type: "RUN_ERROR", message: error.message };
  }
  if (decided) yield result(decided, call.allowed ? "done" : "not done");

  const usage = [];
  let interrupt;
  let [textId, thoughtId] = [randomUUID(), randomUUID()];
  for await (const action of direct(call, signal)) {
    if (action.text) yield { type: "TEXT_MESSAGE_CHUNK", messageId: textId, delta: action.text };
    if (action.thought) yield { type: "REASONING_MESSAGE_CHUNK", messageId: thoughtId, delta: action.thought };
    if (action.toolStart) {
      yield* toolCall(action.toolStart.id, action.toolStart.name);
      [textId, thoughtId] = [randomUUID(), randomUUID()];
    }
    if (action.toolEnd) yield result(action.toolEnd.id, action.toolEnd.failed ? "failed" : "done");
    if (action.file) {
      const { name, mimeType, data } = action.file;
      const id = randomUUID();
      yield* toolCall(id, "send_file");
      yield result(id, [{ type: "document", source: { type: "data", value: data, mimeType }, metadata: { filename: name } }]);
    }
    if (action.usage) usage.push({ inputTokens: action.usage.input, outputTokens: action.usage.output });
    if (action.ask) {
      yield* toolCall(action.ask.id, action.ask.name, action.ask.arguments);
      interrupt = { id: randomUUID(), reason: "tool_call", toolCallId: action.ask.id };
    }
    if (action.question) interrupt = { id: randomUUID(), reason: "input_required", message: action.question };
    if (action.fail) return yield { type: "RUN_ERROR", message: action.fail, usage };
    if (action.crash) return yield null;
  }
  if (interrupt) open.set(threadId, interrupt);
  yield { type: "RUN_FINISHED", threadId, runId, usage, outcome: interrupt ? { type: "interrupt", interrupts: [interrupt] } : { type: "success" } };
}

async function answer(request, response) {
  if (request.method !== "POST") return response.writeHead(405).end();
  const input = RunAgentInputSchema.safeParse(await json(request));
  if (!input.success) {
    console.error(input.error.message);
    return response.writeHead(422).end();
  }
  const stopped = new AbortController();
  response.on("close", () => response.writableEnded || stopped.abort());
  const encoder = new EventEncoder({ accept: request.headers.accept });
  response.writeHead(200, { "content-type": encoder.getContentType() });
  for await (const event of run(input.data, stopped.signal)) {
    if (!event) return response.socket.end();
    response.write(encoder.encode(EventSchema.parse(event)));
  }
  response.end();
}

listen(createServer((request, response) => answer(request, response).catch((error) => {
  if (error.name !== "AbortError") console.error(error);
  response.destroy();
})));
