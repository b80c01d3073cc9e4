import { signal } from "@preact/signals";
import { type Schemas, api, byId, call, everyPage, isNotFound } from "../api";
import { explain } from "../format";
import { conversations, refreshOffers } from "./lists";
import { discard, outbox } from "./outbox";
import { type Events, beforeRetry, isPassing, request, socket } from "./socket";

type Message = Schemas["Message"];

export type Part =
  | { kind: "text" | "thinking"; text: string }
  | { kind: "tool"; id: string; name: string; failed?: boolean }
  | { kind: "notice"; name: string; note: string }
  | { kind: "approval"; id: string; callId: string };

/** A reply as it was streamed. */
export interface Live {
  parts: Part[];
  files: Schemas["Attachment"][];
  /** Set once the turn has ended. */
  ending?: Schemas["TurnStatus"];
  /** What the turn waits for, until its next part. */
  waitsFor?: string;
}

const unbegun: Live = { parts: [], files: [] };

export interface Turn {
  id: string;
  prompt: Message;
  reply?: Message;
}

/**
 * One open conversation. The stored history decides what it holds, and the stream fills in the reply that is not stored yet.
 * Each connection watches first and reads the history second, so nothing falls between the two. A watch starts with the turn
 * in progress from its beginning, which is why a reload or a lost connection needs no memory of the page.
 */
export class Thread {
  readonly turns = signal<Turn[] | undefined>(undefined);
  readonly live = signal<Record<string, Live | undefined>>({});
  readonly conversation = signal<Schemas["Conversation"] | undefined>(undefined);
  readonly error = signal("");
  readonly missing = signal(false);

  private streams: Record<string, Live | undefined> = {};
  private streaming = "";
  private paint?: ReturnType<typeof setTimeout>;
  private isOpen = false;
  private syncing?: Promise<void>;
  private stale = false;

  constructor(readonly ref: string) {}

  /** Returns what closes it. */
  open() {
    this.isOpen = true;
    const rejoin = () => void this.join();
    socket.on("connect", rejoin);
    let acknowledged = "";
    const stops = [
      outbox.subscribe((messages) => {
        const latest = messages.findLast((message) => message.request.conversationId === this.ref && message.messageId)?.messageId;
        if (latest && latest !== acknowledged) queueMicrotask(() => void this.sync());
        acknowledged = latest ?? acknowledged;
      }),
      // The list is read at each change that the gateway reports, and at intervals.
      conversations.subscribe((all) => {
        const known = this.conversation.peek();
        if (known && JSON.stringify(all?.find(({ id }) => id === known.id)) !== JSON.stringify(known)) queueMicrotask(() => void this.sync());
      }),
      this.on("conversation:message", () => void this.sync()),
      this.on("agent:start", ({ turnId }) => {
        this.streaming = turnId;
        this.change(() => unbegun);
        if (!this.turns.value?.some((turn) => turn.id === turnId)) void this.sync();
      }),
      this.on("agent:waiting", ({ reason }) => this.change((live) => ({ ...live, waitsFor: reason }))),
      this.on("agent:notice", ({ name, note }) => this.changeParts((parts) => [...parts, { kind: "notice", name, note }])),
      this.on("agent:file", ({ attachment }) => this.change((live) => ({ ...live, files: [...live.files, attachment] }))),
      this.on("agent:text", ({ text }) => this.append("text", text)),
      this.on("agent:thinking", ({ text }) => this.append("thinking", text)),
      this.on("agent:approval", ({ approvalId, toolCallId }) => this.changeParts((parts) => [...parts, { kind: "approval", id: approvalId, callId: toolCallId }])),
      this.on("agent:tool:start", ({ toolCallId, toolName }) => this.changeParts((parts) => [...parts, { kind: "tool", id: toolCallId, name: toolName }])),
      this.on("agent:tool:end", ({ toolCallId, isError }) => {
        this.changeParts((parts) => parts.map((part) => (part.kind === "tool" && part.id === toolCallId ? { ...part, failed: isError } : part)));
      }),
      this.on("agent:end", ({ status }) => {
        this.change(({ parts, files }) => (status === "retrying" ? unbegun : { parts, files, ending: status }));
        void refreshOffers();
        this.streaming = "";
        void this.sync();
      }),
    ];
    void (socket.connected ? this.join() : this.sync());
    return () => {
      this.isOpen = false;
      socket.off("connect", rejoin);
      for (const stop of stops) stop();
      this.unwatch();
    };
  }

  private on<Name extends Exclude<keyof Events, "commands:manifest" | "system:reload">>(name: Name, handle: (event: Parameters<Events[Name]>[0]) => unknown) {
    const listener = (event: string, payload?: { conversationId?: string }) => {
      if (event === name && payload?.conversationId === this.ref) handle(payload);
    };
    socket.onAny(listener);
    return () => socket.offAny(listener);
  }

  private unwatch() {
    request("conversation:unwatch", { conversationId: this.ref }).catch(() => undefined);
  }

  private async join() {
    this.streaming = "";
    while (this.isOpen && socket.connected) {
      // A message from the outbox may have begun a watch whose start this page has missed.
      this.unwatch();
      const failure = await request("conversation:watch", { conversationId: this.ref }).then(() => undefined, (error: unknown) => error);
      if (!isPassing(failure)) break;
      await beforeRetry();
    }
    await this.sync();
  }

  private append(kind: "text" | "thinking", text: string) {
    this.changeParts((parts) => {
      const last = parts.at(-1);
      return last?.kind === kind ? parts.with(-1, { kind, text: last.text + text }) : [...parts, { kind, text }];
    });
  }

  private changeParts(change: (parts: Part[]) => Part[]) {
    this.change(({ parts, files }) => ({ parts: change(parts), files }));
  }

  private change(change: (live: Live) => Live) {
    if (!this.streaming) return;
    const live = change(this.streams[this.streaming] ?? unbegun);
    this.streams[this.streaming] = live;
    const last = live.parts.at(-1);
    // Each drawing parses the whole text, so a longer one is drawn less often.
    this.paint ??= setTimeout(() => {
      this.paint = undefined;
      this.live.value = { ...this.streams };
    }, 30 + (last && "text" in last ? last.text.length / 200 : 0));
  }

  /** Reads what the history has gained. A call during a read causes one more, and waits for that. */
  sync() {
    this.stale = true;
    if (this.isOpen) this.syncing ??= this.readWhileStale();
    return this.syncing ?? Promise.resolve();
  }

  private async readWhileStale() {
    while (this.stale && this.isOpen) {
      this.stale = false;
      try {
        await this.read();
        this.error.value = "";
      } catch (error) {
        this.error.value = explain(error);
        this.stale = isPassing(error);
        if (this.stale) await beforeRetry();
      }
    }
    this.syncing = undefined;
  }

  private async read() {
    const known = this.turns.value ?? [];
    // These are in the history that is about to be read, unless they were deleted.
    const acknowledged = outbox.value.filter(({ request, messageId }) => request.conversationId === this.ref && messageId);
    // A reply is filed behind its message, so everything from the first unanswered one is read again.
    const firstOpen = known.findIndex((turn) => !turn.reply);
    let turns = firstOpen < 0 ? [...known] : known.slice(0, firstOpen);
    const [conversation, latest] = await Promise.all([unlessMissing(call(api.GET("/api/conversations/{id}", byId(this.ref)))), this.list(turns.at(-1)?.reply?.id)]);
    let messages = latest;
    // What a new turn replaces may have replaced others, unseen. Only the whole listing tells which are left.
    if (turns.length > 0 && messages?.some(({ replaces, turnId }) => replaces && !known.some(({ id }) => id === turnId))) {
      turns = [];
      messages = await this.list();
    }
    if (!messages) turns = [];
    for (const message of messages ?? []) {
      const last = turns.at(-1);
      if (message.role === "user") turns.push({ id: message.turnId, prompt: message });
      else if (last?.id === message.turnId) last.reply = message;
    }
    this.missing.value = !messages;
    this.conversation.value = messages && conversation;
    this.turns.value = turns;
    discard((message) => acknowledged.includes(message));
  }

  private list(after?: string) {
    return unlessMissing(everyPage((query) => call(api.GET("/api/conversations/{id}/messages", { params: { path: { id: this.ref }, query } })), after));
  }
}

/** Gives undefined if there is no such conversation. */
async function unlessMissing<T>(read: Promise<T>) {
  try {
    return await read;
  } catch (error) {
    if (!isNotFound(error)) throw error;
  }
}
