import { Brain, FileText } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { type Schemas, gateway } from "../api";
import { bytes, cost, explain, plural } from "../format";
import { Markdown } from "../markdown/markdown";
import { Alert, CopyButton } from "../ui/controls";
import { ApprovalCard } from "./approval";
import { approvals } from "./lists";
import { Notices } from "./notices";
import type { Live, Turn } from "./thread";
import { Aside, LiveCall, StoredCalls } from "./tools";

export function Prompt({ content, files = [], children }: { content: string; files?: Schemas["Attachment"][]; children?: ComponentChildren }) {
  return (
    <article class="prompt" aria-label="Message">
      {files.length > 0 && <div class="files">{files.map((file, i) => <File key={i} file={file} />)}</div>}
      {content && <div class="bubble" dir="auto">{content}</div>}
      {children && <footer>{children}</footer>}
    </article>
  );
}

/** Only an upload is ever loaded. A link that a sender supplied waits for a click. */
function File({ file: { id = "", url = "", name, mimeType = "", sizeBytes } }: { file: Schemas["Attachment"] }) {
  const remote = url.startsWith("https://");
  const address = remote ? url : `${gateway}/api/attachments/${encodeURIComponent(id)}`;
  if (!remote && /^image\/(png|jpeg|gif|webp)$/.test(mimeType)) {
    return <a href={address} download={name}><img src={address} alt={name} loading="lazy" /></a>;
  }
  return (
    <a class="chip" href={address} {...(remote ? { target: "_blank", rel: "noopener noreferrer", title: url } : { download: name })}>
      <FileText /><span>{name}</span>{!!sizeBytes && <small>{bytes(sizeBytes)}</small>}
    </a>
  );
}

export function TurnView({ turn: { id, prompt, reply }, live, queued, found }: { turn: Turn; live?: Live; queued: boolean; found: boolean }) {
  const origin = prompt.channel && prompt.channel !== "api" && prompt.channel !== "desktop" && `Via ${prompt.channel}${prompt.senderId ? `, from ${prompt.senderId}` : ""}`;
  const waiting = reply ? [] : (approvals.value?.filter((approval) => approval.turnId === id) ?? []);
  return (
    <div class={found ? "turn found" : "turn"}>
      <Prompt content={prompt.content} files={prompt.attachments}>{[origin, queued && "Queued"].filter(Boolean).join(" · ")}</Prompt>
      {!queued && (
        <article class="reply" aria-label="Reply" aria-busy={!reply}>
          {live && (live.ended || !reply) ? <Streamed live={live} prompt={prompt} /> : reply && (
            <>
              <Notices notices={reply.notices ?? []} />
              {!!reply.toolCalls && <StoredCalls prompt={prompt} count={reply.toolCalls} />}
              <Markdown text={reply.content} />
            </>
          )}
          {waiting.map((approval) => <ApprovalCard key={approval.id} approval={approval} inChat />)}
          {!reply && live?.waitsFor && <p role="status"><small>Waiting for {live.waitsFor === "model" ? "the model" : "the gateway"}, which is busy…</small></p>}
          {reply ? <Outcome reply={reply} /> : waiting.length === 0 && <div class="typing" role="img" aria-label="Answering"><i /><i /><i /></div>}
        </article>
      )}
    </div>
  );
}

function Streamed({ live, prompt }: { live: Live; prompt: Schemas["Message"] }) {
  return live.parts.map((part, i) => {
    switch (part.kind) {
      case "text":
        return <Markdown key={i} text={part.text} />;
      case "thinking":
        return <Aside key={i} icon={Brain} label="Thinking"><p class="thinking">{part.text}</p></Aside>;
      case "notice":
        return <Notices key={i} notices={[part]} />;
      case "tool":
        return <LiveCall key={i} part={part} prompt={prompt} ended={live.ended} />;
    }
  });
}

function Outcome({ reply: { status, error, truncated, filtered, usage, content } }: { reply: Schemas["Message"] }) {
  const facts = [
    status === "aborted" && "Stopped",
    truncated && "Cut off at the model's limit",
    filtered && "Refused by the model or its provider",
    usage?.modelId,
    usage && plural(usage.tokens.total, "token"),
    !!usage?.cost && `cost ${cost(usage.cost)}`,
  ];
  return (
    <>
      {status === "failed" && <Alert>{explain(error?.message ?? "the reply failed")}</Alert>}
      <footer>{content && <CopyButton text={content} label="Copy reply" />}<span>{facts.filter(Boolean).join(" · ")}</span></footer>
    </>
  );
}
