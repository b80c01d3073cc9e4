import { ArrowUp, FileText, LoaderCircle, Paperclip, Square, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Schemas, api, call } from "../api";
import { explain } from "../format";
import { Action } from "../ui/controls";
import { toast } from "../ui/toast";
import { Notices } from "./notices";
import { drafts } from "./outbox";
import { commands } from "./socket";

interface Props {
  /** Names the draft, which outlasts a reload. */
  draftKey: string;
  submit: (text: string, files: Schemas["Attachment"][]) => void;
  /** Set while a turn is unanswered. */
  stop?: () => Promise<unknown>;
  children?: ComponentChildren;
}

const hasKeyboard = () => matchMedia("(hover: hover)").matches || !matchMedia("(pointer: coarse)").matches;

const upload = (file: File) =>
  call(api.POST("/api/attachments", {
    params: { query: { name: file.name } },
    headers: { "Content-Type": file.type || "application/octet-stream" },
    body: "",
    bodySerializer: () => file,
  }));

export function Composer({ draftKey, submit, stop, children }: Props) {
  const draft = () => drafts.value[draftKey] ?? { text: "", files: [] };
  const edit = (change: Partial<ReturnType<typeof draft>>) => (drafts.value = { ...drafts.value, [draftKey]: { ...draft(), ...change } });
  const { text, files } = draft();
  const [uploading, setUploading] = useState<File[]>([]);
  const input = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const ready = (text.trim() !== "" || files.length > 0) && uploading.length === 0;
  const suggestions = /^\/\w*$/.test(text) ? commands.value.filter(({ name }) => name.startsWith(text.slice(1))) : [];

  useEffect(() => {
    if (hasKeyboard()) input.current?.focus();
  }, []);
  useLayoutEffect(() => {
    if (!input.current) return;
    input.current.style.height = "auto";
    input.current.style.height = `${input.current.scrollHeight}px`;
  }, [text]);

  function attach(chosen: FileList | null | undefined) {
    for (const file of chosen ?? []) {
      setUploading((all) => [...all, file]);
      void upload(file)
        .then((stored) => edit({ files: [...draft().files, stored] }), (error: unknown) => toast(`${file.name}: ${explain(error)}`, true))
        .finally(() => setUploading((all) => all.filter((other) => other !== file)));
    }
  }

  /** Takes the files of a paste or a drop. Copied text often comes with a picture of itself, which is not meant. */
  function receive(event: Event, data: DataTransfer | null) {
    if (!data?.files.length || (event.type === "paste" && data.types.includes("text/plain") && data.types.includes("text/html"))) return;
    event.preventDefault();
    attach(data.files);
  }

  function send(event: Event) {
    event.preventDefault();
    const { text, files } = draft();
    if ((!text.trim() && files.length === 0) || uploading.length > 0) return;
    drafts.value = { ...drafts.value, [draftKey]: undefined };
    submit(text, files);
  }

  function complete(name: string) {
    edit({ text: `/${name} ` });
    input.current?.focus();
  }

  return (
    <form class="composer" onSubmit={send} onDragOver={(event) => event.preventDefault()} onDrop={(event) => receive(event, event.dataTransfer)}>
      {files.length + uploading.length > 0 && (
        <div class="files">
          {files.map((file) => (
            <span class="chip" key={file.id}>
              <FileText /><span>{file.name}</span>
              <button type="button" class="icon" aria-label={`Remove ${file.name ?? "file"}`} onClick={() => edit({ files: files.filter((other) => other !== file) })}><X /></button>
            </span>
          ))}
          {uploading.map((file, i) => <span class="chip" key={i}><LoaderCircle class="spin" /><span>{file.name}</span></span>)}
        </div>
      )}
      <Notices notices={files.flatMap(({ name = "", note }) => (note ? [{ name, note }] : []))} />
      <textarea
        ref={input} rows={1} dir="auto" aria-label="Your message" placeholder="Write a message, or / for commands" value={text}
        onInput={(event) => edit({ text: event.currentTarget.value })}
        onPaste={(event) => receive(event, event.clipboardData)}
        onKeyDown={(event) => {
          if (event.key === "Enter" && !event.shiftKey && !event.isComposing && hasKeyboard()) send(event);
        }}
      />
      {suggestions.length > 0 && (
        <div class="suggestions card" role="group" aria-label="Commands">
          {suggestions.map(({ name, description }) => <button type="button" key={name} onClick={() => complete(name)}><code>/{name}</code><span>{description}</span></button>)}
        </div>
      )}
      <div class="tools">
        <input ref={picker} type="file" multiple hidden onChange={({ currentTarget }) => { attach(currentTarget.files); currentTarget.value = ""; }} />
        <button type="button" class="icon" aria-label="Attach files" title="Attach files" onClick={() => picker.current?.click()}><Paperclip /></button>
        {children}
        <span class="spacer" />
        {stop && <Action kind="icon round stop" label="Stop" run={stop}><Square /></Action>}
        {(ready || !stop) && <button class="icon round primary" aria-label="Send" title="Send" aria-disabled={!ready}><ArrowUp /></button>}
      </div>
    </form>
  );
}
