// An agent of kind http. With SECRET set, it refuses a request that is not signed as a Standard Webhook.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { direct, download, listen } from "./director.js";

async function callOf(turn) {
  if (turn.decision) return { session: turn.sessionId, allowed: turn.decision.approved };
  const files = await Promise.all(turn.attachments.map(async ({ name, mimeType, url }) => ({ name, mimeType, data: await download(url) })));
  return { session: turn.sessionId, text: turn.content, history: turn.history.map((entry) => entry.content), files };
}

function eventOf(action) {
  if (action.text || action.question) return { text: action.text || action.question };
  if (action.thought) return { thinking: action.thought };
  if (action.file) return { attachments: [action.file] };
  if (action.usage) return { usage: { inputTokens: action.usage.input, outputTokens: action.usage.output } };
  if (action.ask) return { approval: action.ask };
  if (action.fail) return { error: action.fail };
}

async function answer(request, response) {
  if (request.method !== "POST") return response.writeHead(405).end();
  const body = await text(request);
  try {
    if (process.env.SECRET) new Webhook(process.env.SECRET).verify(body, request.headers);
  } catch {
    return response.writeHead(401).end();
  }
  const turn = JSON.parse(body);
  if (!request.headers["idempotency-key"]?.startsWith(turn.turnId)) return response.writeHead(400).end();

  const stopped = new AbortController();
  response.on("close", () => response.writableEnded || stopped.abort());
  const call = await callOf(turn);
  response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
  for await (const action of direct(call, stopped.signal)) {
    if (action.crash) return response.socket.end();
    const event = eventOf(action);
    if (event) response.write(`data: ${JSON.stringify(event)}\n\n`);
  }
  response.end("data: [DONE]\n\n");
}

listen(createServer((request, response) => answer(request, response).catch((error) => {
  if (error.name !== "AbortError") console.error(error);
  response.destroy();
})));
