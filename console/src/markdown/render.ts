// The one place where text becomes markup. HTML in the text is shown as text, an image becomes a link,
// and what the renderer wrote must still pass the sanitiser's list.
import DOMPurify from "dompurify";
import { Marked, type Token } from "marked";
import { lex } from "./lexer";

const escape = (text: string) => text.replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);

const marked = new Marked({
  breaks: true,
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    image: ({ href, text }) => `<a href="${escape(href)}">[Image: ${escape(text || href)}]</a>`,
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  },
});

const prose = {
  ALLOWED_TAGS: "p br hr h1 h2 h3 h4 h5 h6 strong em del a code pre blockquote ul ol li table thead tbody tr th td".split(" "),
  ALLOWED_ATTR: ["href", "title", "start", "align"],
  // Only outside addresses: a link must not pass for a part of the console.
  ALLOWED_URI_REGEXP: /^(?:https?:\/\/|mailto:)/i,
  ADD_URI_SAFE_ATTR: ["start", "align"],
  ALLOW_DATA_ATTR: false,
  ALLOW_ARIA_ATTR: false,
};

/** Each block is a component of its own. This counts the blank lines between them too. */
const mostBlocks = 4000;

const verbatim = (text: string): Token => ({ type: "code", raw: text, text });

/** Splits Markdown into its blocks, so that a growing reply redraws only its last. What is too costly to draw is shown as it was written. */
export function blocksOf(text: string): Token[] {
  let blocks: Token[];
  try {
    blocks = lex(text, marked.defaults);
  } catch {
    return [verbatim(text)];
  }
  const surplus = blocks.splice(mostBlocks);
  if (surplus.length > 0) blocks.push(verbatim(surplus.map((block) => block.raw).join("")));
  return blocks.filter((block) => block.type !== "space" && block.type !== "def");
}

export function renderBlock(block: Token): Node {
  let html: string;
  try {
    html = marked.parser([block]);
  } catch {
    return new Text(block.raw);
  }
  const fragment = DOMPurify.sanitize(html, { ...prose, RETURN_DOM_FRAGMENT: true }) ?? new DocumentFragment();
  for (const link of fragment.querySelectorAll<HTMLAnchorElement>("a[href]")) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer", title: link.href });
  }
  return fragment;
}

/** Takes the highlighter's output. */
export function renderSpans(html: string): Node {
  return DOMPurify.sanitize(html, { ALLOWED_TAGS: ["span"], ALLOWED_ATTR: ["class"], RETURN_DOM_FRAGMENT: true }) ?? new DocumentFragment();
}
