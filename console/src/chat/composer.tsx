import { signal } from "@preact/signals";
import { ArrowUp, FileText, LoaderCircle, Paperclip, Square, Type, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { bytes } from "../format";
import { Action, Alert, CopyButton } from "../ui/controls";
import { useSuggestions } from "./commands";
import { type Draft, addFile, draftOf, editDraft, isBlank, longestInField, takeDraft, uploadsOf, wholeText } from "./drafts";
import { DropZone } from "./drop";
import { Notices } from "./notices";

interface Props {
  /** Names the draft, which outlasts a reload. */
  draftKey: string;
  /** Who will answer, if that is known. */
  agentId?: string;
  submit: (draft: Draft) => void;
  /** Set while a turn is unanswered. */
  stop?: () => Promise<unknown>;
  children?: ComponentChildren;
}

const hasKeyboard = () => matchMedia("(hover: hover)").matches || !matchMedia("(pointer: coarse)").matches;

export const meansSend = (event: KeyboardEvent) => event.key === "Enter" && !event.shiftKey && !event.isComposing && hasKeyboard();

/** So long a text fills the field on any screen, and takes long to lay out. */
const longestMeasured = 10_000;

export function fitToText(field: HTMLTextAreaElement | null) {
  if (!field) return;
  if (field.textLength > longestMeasured) {
    field.style.height = "100dvh";
    return;
  }
  field.style.height = "auto";
  field.style.height = `${field.scrollHeight}px`;
}

const focusRequests = signal(0);

/** For an action that takes away its own button. The focus moves after the next drawing, when a dialog has closed. */
export function focusComposer() {
  focusRequests.value++;
}

export const pastedText = (event: ClipboardEvent) => event.clipboardData?.getData("text/plain") ?? "";

function HeldText({ text, remove }: { text: string; remove: () => void }) {
  const size = useMemo(() => new Blob([text]).size, [text]);
  return (
    <span class="chip">
      <Type /><span dir="auto">{text.slice(0, 24)}…</span><small>{bytes(size)} of text</small>
      <CopyButton text={text} label="Copy the long text" />
      <button type="button" class="icon" aria-label="Remove the long text" onClick={remove}><X /></button>
    </span>
  );
}

const isReady = (draftKey: string) => !isBlank(draftOf(draftKey)) && uploadsOf(draftKey).length === 0;

export function Composer({ draftKey, agentId, submit, stop, children }: Props) {
  const edit = (change: Partial<Draft>) => editDraft(draftKey, change);
  const { text, held = [], files, refusal } = draftOf(draftKey);
  const uploading = uploadsOf(draftKey);
  const input = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const suggestions = useSuggestions(text, agentId, (name) => {
    edit({ text: `/${name} ` });
    input.current?.focus();
  });

  useEffect(() => {
    if (hasKeyboard()) input.current?.focus();
  }, [focusRequests.value]);
  useLayoutEffect(() => fitToText(input.current), [text]);

  function attach(chosen: Iterable<File> | null) {
    for (const file of chosen ?? []) void addFile(draftKey, file);
  }

  function paste(event: ClipboardEvent) {
    const data = event.clipboardData;
    const pasted = pastedText(event);
    // Copied text often comes with a picture of itself, which is not meant.
    if (data?.files.length && !(data.types.includes("text/plain") && data.types.includes("text/html"))) attach(data.files);
    else if (pasted.length > longestInField) edit({ held: [...held, pasted] });
    else return;
    event.preventDefault();
  }

  function send(event: Event) {
    event.preventDefault();
    if (!isReady(draftKey)) return;
    const taken = takeDraft(draftKey);
    submit({ text: wholeText(taken), files: taken.files });
  }

  return (
    <form class="composer" onSubmit={send}>
      <DropZone receive={attach} />
      <div class="carried">
        {refusal && <Alert>Not sent. {refusal}</Alert>}
        <Notices notices={files.flatMap(({ name = "", note }) => (note ? [{ name, note }] : []))} />
        {held.length + files.length + uploading.length > 0 && (
          <div class="files">
            {held.map((long, i) => <HeldText key={i} text={long} remove={() => edit({ held: held.toSpliced(i, 1), refusal: undefined })} />)}
            {files.map((file) => (
              <span class="chip" key={file.id}>
                <FileText /><span dir="auto">{file.name}</span>
                <button type="button" class="icon" aria-label={`Remove ${file.name ?? "file"}`} onClick={() => edit({ files: files.filter((other) => other !== file) })}><X /></button>
              </span>
            ))}
            {uploading.map((file, i) => <span class="chip" key={i}><LoaderCircle class="spin" /><span dir="auto">{file.name}</span></span>)}
          </div>
        )}
      </div>
      <textarea
        ref={input} rows={1} dir="auto" aria-label="Your message" placeholder="Write a message, or / for commands" value={text} {...suggestions.attributes}
        onInput={({ currentTarget: { value } }) => edit({ text: value, refusal: value || held.length > 0 ? refusal : undefined })}
        onPaste={paste}
        onKeyDown={(event) => {
          if (!suggestions.takesKey(event) && meansSend(event)) send(event);
        }}
      />
      {suggestions.view}
      <div class="tools">
        <input ref={picker} type="file" multiple hidden onChange={({ currentTarget }) => { attach(currentTarget.files); currentTarget.value = ""; }} />
        <button type="button" class="icon" aria-label="Attach files" title="Attach files" onClick={() => picker.current?.click()}><Paperclip /></button>
        {children}
        <span class="spacer" />
        {/* Stop never takes the place of Send, where a second press would hit it. */}
        {stop && <Action kind="icon round stop" label="Stop" run={stop}><Square /></Action>}
        <button class="icon round primary" aria-label="Send" title="Send" aria-disabled={!isReady(draftKey)}><ArrowUp /></button>
      </div>
    </form>
  );
}
