import { Search } from "lucide-preact";
import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { href, route } from "../router";
import { useSearchField } from "../ui/typing";
import { Hits } from "./hits";
import { conversationPages, conversations, conversationsError, conversationsPerPage, refOf, refreshConversations } from "./lists";
import { offline, socket } from "./socket";

socket.on("conversations:changed", () => void refreshConversations());

/** The sidebar's list of conversations, which a search replaces. */
export function History() {
  const [query, setQuery] = useState("");
  const field = useSearchField(query, setQuery);
  return (
    <>
      <label class="search">
        <Search />
        <input {...field} aria-label="Search messages" placeholder="Search" maxLength={500} />
      </label>
      <nav class="list" aria-label="Conversations">{query ? <Hits key={query} query={query} /> : <Conversations />}</nav>
    </>
  );
}

function age(time: string) {
  const days = Math.ceil((new Date().setHours(0, 0, 0, 0) - Date.parse(time)) / 86_400_000);
  return days <= 0 ? "Today" : days === 1 ? "Yesterday" : days <= 7 ? "Past week" : "Earlier";
}

function Conversations() {
  const all = conversations.value;
  const error = !offline.value && conversationsError.value;
  return (
    <>
      {error && (
        <p role="alert">
          {all ? "This list may be out of date." : "Your conversations could not be listed."} {error} <button class="link" onClick={() => void refreshConversations()}>Try again</button>
        </p>
      )}
      {!error && all?.length === 0 && <p>Your conversations will be listed here.</p>}
      {all?.map((conversation, i) => {
        const before = all[i - 1];
        const ref = refOf(conversation);
        return (
          <Fragment key={conversation.id}>
            {(!before || age(before.updatedAt) !== age(conversation.updatedAt)) && <h2>{age(conversation.updatedAt)}</h2>}
            <a href={href("chat", ref)} aria-current={route.value[1] === ref && "page"}>
              <span>{conversation.title || "Untitled"}</span>{conversation.channel && <small>{conversation.channel}</small>}
            </a>
          </Fragment>
        );
      })}
      {all?.length === conversationPages.value * conversationsPerPage && (
        <button class="more" onClick={() => { conversationPages.value++; void refreshConversations(); }}>Show more</button>
      )}
    </>
  );
}
