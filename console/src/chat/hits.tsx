import { useEffect, useRef, useState } from "preact/hooks";
import { type Schemas, api, call } from "../api";
import { href } from "../router";
import { useLoad } from "../ui/load";
import { Await } from "../ui/page";
import { conversations, refOf } from "./lists";
import { type Mark, Marked, placesOfPart, startOfWord, wholeWords } from "./marks";
import { socket } from "./socket";

const hitsPerPage = 30;
const mostWords = 30;
/** In characters. A narrow sidebar shows little more than `seen` after the lead. */
const excerpt = { lead: 14, seen: 40, length: 110 };

/** The event can be lost, and the list does not reach every conversation, so either is taken as news. */
function useConversationChanges(changed: () => unknown) {
  const listed = conversations.value?.map(({ id, title }) => id + title).sort().join();
  const seen = useRef(listed);
  useEffect(() => {
    if (seen.current !== listed) changed();
    seen.current = listed;
  }, [listed]);
  useEffect(() => {
    const listener = () => void changed();
    socket.on("conversations:changed", listener);
    return () => void socket.off("conversations:changed", listener);
  }, []);
}

/** A query in quotes is looked for as it stands, and any other by its words. */
async function search(query: string, offset: number) {
  const exact = /^["“„](.*\S.*)["”“]$/.exec(query.trim())?.[1]?.trim();
  const request = api.GET("/api/conversations/search", { params: { query: { q: exact ?? query, mode: exact ? undefined : "words", limit: hitsPerPage, offset } } });
  const hits = await call(request);
  const { response } = await request;
  return {
    hits: exact ? hits.map((hit) => ({ ...hit, marks: placesOfPart(exact, hit.content) })) : hits,
    exact, partial: response.headers.has("Parley-Search-Partial"),
  };
}

export function Hits({ query, offset = 0 }: { query: string; offset?: number }) {
  const page = useLoad(() => search(query, offset));
  const [more, setMore] = useState(false);
  useConversationChanges(page.reload);
  return (
    <Await from={page}>
      {({ hits, exact, partial }) => (
        <>
          {partial && offset === 0 && <p>Older messages are still being indexed, so some may be missing.</p>}
          {hits.length + offset === 0 && <p>No message contains that.{!exact && " To find a part of a word, put it in quotes."}</p>}
          {hits.map((hit) => <Hit key={hit.messageId} hit={hit} />)}
          {more ? <Hits query={query} offset={offset + hitsPerPage} /> : hits.length === hitsPerPage && <button class="more" onClick={() => setMore(true)}>Show more</button>}
        </>
      )}
    </Await>
  );
}

function Hit({ hit: { conversationId, conversationName, conversationTitle, messageId, content, marks = [], titleMarks = [] } }: { hit: Schemas["SearchHit"] }) {
  const words = [...new Set(marks.map(({ start, end }) => wholeWords(content, start, end)))].sort((a, b) => b.length - a.length).slice(0, mostWords);
  const from = wholeCharacter(content, startOfWord(content, Math.max(0, densest(marks) - excerpt.lead)));
  return (
    <a class="hit" href={href("chat", refOf({ id: conversationId, name: conversationName }), messageId, words.join("\n"))}>
      <span><Marked text={conversationTitle || "Untitled"} marks={titleMarks} /></span>
      <small>{from > 0 && "…"}<Marked text={content} marks={marks} from={from} to={wholeCharacter(content, from + excerpt.length)} /></small>
    </a>
  );
}

/** The short words of a question are all over a message, so the excerpt begins where the most letters are marked. */
function densest(marks: Mark[]) {
  let best = { start: 0, letters: 0 };
  for (const [i, { start }] of marks.entries()) {
    const near = marks.slice(i, i + excerpt.seen).filter(({ end }) => end <= start + excerpt.seen);
    const letters = near.reduce((sum, mark) => sum + mark.end - mark.start, 1);
    if (letters > best.letters) best = { start, letters };
  }
  return best.start;
}

/** Moves a place off the middle of a surrogate pair. */
const wholeCharacter = (text: string, at: number) => (/[\udc00-\udfff]/.test(text.charAt(at)) ? at - 1 : at);
