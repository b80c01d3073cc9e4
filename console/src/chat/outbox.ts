// A message stays in the tab's storage until the gateway has acknowledged it. Its clientMessageId makes a repeat harmless.
import { type Schemas, me } from "../api";
import { explain } from "../format";
import { kept } from "../storage";
import { refreshConversations } from "./lists";
import { beforeRetry, isPassing, request, socket } from "./socket";

export type MessageRequest = Schemas["MessageRequest"] & { conversationId: string };

export interface Outgoing {
  id: string;
  request: MessageRequest;
  /** Set once it is stored. It is shown from here until the history has it. */
  messageId?: string;
  refusal?: string;
}

export const outbox = kept<Outgoing[]>("sessionStorage", "parley.outbox", []);
export const drafts = kept<Record<string, { text: string; files: (Schemas["Attachment"] & { note?: string })[] } | undefined>>("sessionStorage", "parley.drafts", {});
const owner = kept("sessionStorage", "parley.owner", "");

// What one user left unsent must not reach the next.
me.subscribe((user) => {
  if (user && user.id !== owner.peek()) {
    forgetUnsent();
    owner.value = user.id;
  }
});

export function forgetUnsent() {
  outbox.value = [];
  drafts.value = {};
}

/** crypto.randomUUID is missing on a plain HTTP page. */
export const randomId = () => Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, "0")).join("");

export function send(request: MessageRequest) {
  outbox.value = [...outbox.value, { id: randomId(), request }];
  void flush();
}

export function discard(matches: (message: Outgoing) => boolean) {
  outbox.value = outbox.value.filter((message) => !matches(message));
}

function update(id: string, change: Partial<Outgoing>) {
  outbox.value = outbox.value.map((message) => (message.id === id ? { ...message, ...change } : message));
}

export function resend(id: string) {
  update(id, { refusal: undefined });
  void flush();
}

let flushing = false;

/** One at a time, which keeps their order. */
async function flush() {
  if (flushing) return;
  flushing = true;
  for (let next; socket.connected && (next = outbox.value.find((message) => !message.messageId && !message.refusal)); ) {
    try {
      const { messageId } = await request("message", { ...next.request, clientMessageId: next.id });
      update(next.id, { messageId });
      void refreshConversations();
    } catch (error) {
      if (isPassing(error)) await beforeRetry();
      else update(next.id, { refusal: explain(error) });
    }
  }
  flushing = false;
}

socket.on("connect", () => void flush());
