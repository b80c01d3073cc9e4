import { X } from "lucide-preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { explain } from "../format";
import { Markdown } from "../markdown/markdown";
import { choicesSaved } from "./choice";
import { type Draft, restoreDraft } from "./drafts";
import { models } from "./lists";
import { type Command, commands, request } from "./socket";

export interface Invocation {
  command: Command;
  args: string;
  text: string;
}

/** Gives nothing for an ordinary message, even one that starts with a slash. */
export function commandIn({ text, files }: Draft): Invocation | undefined {
  const [, name = "", args = ""] = /^\/(\w+)(?:\s+(.*))?$/s.exec(text.trim()) ?? [];
  const command = commands.value.find((known) => known.name === name || known.aliases.includes(name));
  return command && files.length === 0 ? { command, args, text } : undefined;
}

export async function execute({ command, args }: Invocation, conversationId: string, mustExist: boolean) {
  await choicesSaved();
  const { message = "Done." } = await request("command:execute", { conversationId, command: command.name, args, mustExist });
  // The transcript shows a retry.
  return command.name === "retry" ? "" : message;
}

/** Shows a command's answer. One that is refused goes back to the composer. */
export function useAnswer(draftKey: string) {
  const [answer, setAnswer] = useState("");
  const clear = () => setAnswer("");
  function show({ text }: Invocation, outcome: Promise<string>) {
    clear();
    outcome.then(setAnswer, (error: unknown) => restoreDraft(draftKey, { text, files: [], refusal: explain(error) }));
  }
  const view = answer && (
    <div class="card notice" role="status"><Markdown text={answer} /><button class="icon" aria-label="Dismiss" onClick={clear}><X /></button></div>
  );
  return { show, clear, view };
}

/** An outside agent's own commands come last. They are not the gateway's, so they are sent as ordinary messages. */
function commandsFor(agentId?: string): Pick<Command, "name" | "description">[] {
  return [...commands.value, ...(models.value?.find((model) => model.agentId === agentId && model.default)?.commands ?? [])];
}

/** The commands that the text may become. The focus stays in the text, whose field takes `attributes` and offers each key to `takesKey`. */
export function useSuggestions(text: string, agentId: string | undefined, complete: (name: string) => void) {
  const id = useId();
  const list = useRef<HTMLDivElement>(null);
  const [state, setState] = useState({ text, at: -1, closed: false });
  if (state.text !== text) setState({ text, at: -1, closed: false });
  const matches = /^\/\S*$/.test(text) && !state.closed ? commandsFor(agentId).filter(({ name }) => name.startsWith(text.slice(1))) : [];
  const active = state.text === text ? matches[state.at] : undefined;
  const activeId = active && `${id}-${state.at}`;
  useLayoutEffect(() => {
    list.current?.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }, [activeId]);

  function takesKey(event: KeyboardEvent) {
    if (matches.length === 0 || event.isComposing || event.shiftKey) return false;
    if (event.key === "ArrowDown") setState({ ...state, at: (state.at + 1) % matches.length });
    else if (event.key === "ArrowUp") setState({ ...state, at: (state.at > 0 ? state.at : matches.length) - 1 });
    else if (event.key === "Escape") setState({ ...state, closed: true });
    else if (active && (event.key === "Enter" || event.key === "Tab")) complete(active.name);
    else return false;
    event.preventDefault();
    return true;
  }

  const view = matches.length > 0 && (
    <div ref={list} id={id} class="suggestions card" role="listbox" aria-label="Commands" aria-activedescendant={activeId} tabIndex={0} onKeyDown={takesKey}>
      {matches.map(({ name, description }, i) => (
        <div key={i} id={`${id}-${i}`} role="option" aria-selected={!!active && i === state.at} onClick={() => complete(name)}><code>/{name}</code><span dir="auto">{description}</span></div>
      ))}
    </div>
  );
  const attributes = { "aria-autocomplete": "list", "aria-controls": view ? id : undefined, "aria-activedescendant": activeId } as const;
  return { attributes, takesKey, view };
}
