import { signal } from "@preact/signals";
import { io, type Socket } from "socket.io-client";
import { Refusal, type Schemas, gateway, loadMe, me } from "../api";
import { bytes } from "../format";

export interface Command {
  name: string;
  aliases: string[];
  description: string;
}

type About<T> = (event: T & { conversationId?: string }) => void;
type Manifest = (event: { manifest: { commands: Command[] } }) => void;

/** What the console reads of api/asyncapi.yaml. */
export interface Events {
  "conversation:message": About<{ messageId: string }>;
  "agent:start": About<{ turnId: string }>;
  "agent:waiting": About<{ reason: string }>;
  "agent:notice": About<Schemas["FileNotice"]>;
  "agent:file": About<{ attachment: Schemas["Attachment"] }>;
  "agent:text": About<{ text: string }>;
  "agent:thinking": About<{ text: string }>;
  "agent:tool:start": About<{ toolCallId: string; toolName: string }>;
  "agent:tool:end": About<{ toolCallId: string; isError: boolean }>;
  "agent:approval": About<{ approvalId: string; toolCallId: string }>;
  "agent:end": About<{ status: Schemas["TurnStatus"] | "retrying" }>;
  "account:changed": About<object>;
  "approvals:changed": About<object>;
  "conversations:changed": About<object>;
  "commands:manifest": Manifest;
  "system:reload": Manifest;
}

interface Answer {
  ok: boolean;
  code?: string;
  error?: string;
  messageId?: string;
  message?: string;
}

type Request = "message" | "message:regenerate" | "abort" | "command:execute" | "conversation:watch" | "conversation:unwatch" | "account:watch";

const answerTimeout = 20_000;
const retryDelay = 2000;

export const socket: Socket<Events, Record<Request, (payload: object, answer: (answer: Answer) => void) => void>> = io(`${location.origin}/chat`, {
  path: new URL(`${gateway}/socket.io/`).pathname,
  // A WebSocket needs no sticky routing. Polling is for a proxy that passes none.
  transports: ["websocket", "polling"],
  tryAllTransports: true,
  autoConnect: false,
  // The gateway refuses the socket if another tab has signed in as someone else.
  auth: (send) => send({ parleyUser: me.value?.id }),
});

export const offline = signal(false);
export const commands = signal<Command[]>([]);

socket.on("connect", () => (offline.value = false));
socket.on("connect_error", ({ message }) => {
  // Some proxies neither pass an upgrade nor refuse it.
  if (message === "timeout") socket.io.opts.transports = ["polling", "websocket"];
  lost();
});
socket.on("disconnect", (reason) => reason === "io client disconnect" || lost());
for (const name of ["commands:manifest", "system:reload"] as const) socket.on(name, ({ manifest }) => (commands.value = manifest.commands));

function lost() {
  offline.value = true;
  // The client does not return by itself once the gateway has sent it away. The session may be over, or only replaced.
  if (!socket.active) {
    setTimeout(() => void loadMe().catch(() => undefined).then(() => me.value && socket.connect()), retryDelay / 2);
  }
}

const unreachable = "The gateway cannot be reached.";

/** The request was sent, and may have taken effect. */
export class Unanswered extends Refusal {
  constructor() {
    super("unavailable", unreachable);
  }
}

/** Room for the namespace, the event's name and its number. */
const packetOverhead = 64;

/** The gateway closes a connection over a packet that is too large, and so answers none. */
function checkSize(payload: object) {
  // The limit comes in the handshake, and the client has no public name for it.
  const limit = (socket.io.engine as unknown as { _maxPayload: number })._maxPayload;
  const { size } = new Blob([JSON.stringify(payload)]);
  if (size + packetOverhead > limit) throw new Refusal("payload_too_large", `At ${bytes(size)}, it is too long for a message. Shorten it, or attach it as a file.`);
}

/** Throws a Refusal. Nothing is queued while the socket is down, where it could take effect long after it was meant. */
export async function request(name: Request, payload: object): Promise<Answer> {
  if (!socket.connected) throw new Refusal("unavailable", unreachable);
  checkSize(payload);
  const answer = (await socket.timeout(answerTimeout).emitWithAck(name, payload).catch(() => {
    throw new Unanswered();
  })) as Answer;
  if (!answer.ok) throw new Refusal(answer.code ?? "internal", answer.error ?? "The gateway refused.");
  return answer;
}

export function isPassing(error: unknown) {
  return error instanceof Refusal && ["unavailable", "overloaded", "storage_unavailable", "unauthorized"].includes(error.code);
}

export const beforeRetry = () => new Promise((resolve) => setTimeout(resolve, retryDelay));
