import { useLayoutEffect, useRef } from "preact/hooks";
import type { Schemas } from "../api";

export type Mark = Schemas["Mark"];

const mostMarks = 1000;
const longestWord = 64;
const spacedLetter = String.raw`(?![\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}\p{scx=Thai}])[\p{L}\p{N}]`;
const letter = new RegExp(spacedLetter, "u");
const literal = (text: string) => text.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");

function placesMatching(pattern: string, text: string) {
  const marks: Mark[] = [];
  for (const { index, 0: found } of text.matchAll(new RegExp(pattern, "giu"))) {
    if (marks.push({ start: index, end: index + found.length }) === mostMarks) break;
  }
  return marks;
}

/** Finds a text in any letter case, also inside a word. */
export const placesOfPart = (part: string, text: string) => placesMatching(literal(part), text);

const isInsideWord = (text: string, at: number) => letter.test(text.charAt(at - 1)) && letter.test(text.charAt(at));

export function startOfWord(text: string, at: number) {
  let start = at;
  while (start > at - longestWord && isInsideWord(text, start)) start--;
  return start;
}

/** Widens a place to the words that it lies in. */
export function wholeWords(text: string, start: number, end: number) {
  let to = end;
  while (to < end + longestWord && isInsideWord(text, to)) to++;
  return text.slice(startOfWord(text, start), to);
}

/** Finds whole words, which have a line each and are spelled as the text has them. */
export function placesOf(words: string | undefined, text: string) {
  const wanted = words?.split("\n").filter(Boolean).sort((a, b) => b.length - a.length) ?? [];
  if (wanted.length === 0) return [];
  const boundary = `(?:(?<!${spacedLetter})|(?!${spacedLetter}))`;
  return placesMatching(`${boundary}(?:${wanted.map(literal).join("|")})${boundary}`, text);
}

/** Draws the text from `from` up to `to`. */
export function Marked({ text, marks, from = 0, to = text.length }: { text: string; marks: Mark[]; from?: number; to?: number }) {
  const shown = marks.filter(({ start }) => start >= from && start < to);
  return (
    <>
      {shown.flatMap(({ start, end }, i) => [text.slice(shown[i - 1]?.end ?? from, start), <mark key={start}>{text.slice(start, end)}</mark>])}
      {text.slice(shown.at(-1)?.end ?? from, to)}
    </>
  );
}

/** Marks the words in a reply's prose and code, whose nodes are not Preact's. Returns the ref for the reply. */
export function useMarksInReply(words: string | undefined) {
  const ref = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const reply = ref.current;
    if (!reply || !words) return;
    // Code is drawn again once its colours have loaded.
    const observer = new MutationObserver(mark);
    function mark() {
      if (reply) for (const node of textsIn(reply)) wrap(node, placesOf(words, node.data));
      observer.takeRecords();
    }
    mark();
    observer.observe(reply, { childList: true, subtree: true });
    return () => {
      observer.disconnect();
      for (const element of reply.querySelectorAll("mark.word")) {
        const parent = element.parentNode;
        element.replaceWith(...element.childNodes);
        parent?.normalize();
      }
    };
  }, [words]);
  return ref;
}

function textsIn(reply: HTMLElement) {
  const texts: Text[] = [];
  const walker = document.createTreeWalker(reply, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const parent = walker.currentNode.parentElement;
    if (parent?.closest(".markdown") && !parent.closest("mark, figcaption, var, math")) texts.push(walker.currentNode as Text);
  }
  return texts;
}

function wrap(node: Text, marks: Mark[]) {
  for (const { start, end } of marks.reverse()) {
    node.splitText(end);
    const word = node.splitText(start);
    const element = Object.assign(document.createElement("mark"), { className: "word" });
    word.replaceWith(element);
    element.append(word);
  }
}
