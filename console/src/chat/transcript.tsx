import { ArrowDown } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

interface Props {
  /** Each new value brings the end into view. */
  sent?: string;
  /** Each new value brings the turn that a search found into view. */
  found?: string;
  /** Set while there are earlier messages to show. */
  showEarlier?: () => void;
  children: ComponentChildren;
}

/** Follows the end as it grows, unless the reader has scrolled away. */
export function Transcript({ sent, found, showEarlier, children }: Props) {
  const scroller = useRef<HTMLDivElement>(null);
  const position = useRef({ following: true, top: 0 }).current;
  const place = useRef<{ turn: HTMLElement; top: number } | undefined>(undefined);
  const [away, setAway] = useState(false);
  const follow = (following: boolean) => setAway(!(position.following = following));
  function toEnd() {
    follow(true);
    scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }
  function goBack() {
    const turn = scroller.current?.querySelector<HTMLElement>(".turn");
    if (turn) place.current = { turn, top: turn.getBoundingClientRect().top };
    showEarlier?.();
  }
  useLayoutEffect(() => {
    // Text may stream below a request that is open, and must not move its buttons from under the pointer.
    const isDeciding = () => !!scroller.current?.querySelector(".approval:not(.closed):hover");
    const observer = new ResizeObserver(() => position.following && !isDeciding() && toEnd());
    for (const element of [scroller.current, scroller.current?.firstElementChild]) if (element) observer.observe(element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (sent) toEnd();
  }, [sent]);
  useLayoutEffect(() => {
    if (!found) return;
    position.following = false;
    scroller.current?.querySelector(".found")?.scrollIntoView();
    // In a long turn, the words may be far below its start.
    const mark = scroller.current?.querySelector(".found mark");
    if (mark && mark.getBoundingClientRect().bottom > (scroller.current?.getBoundingClientRect().bottom ?? 0)) mark.scrollIntoView({ block: "center" });
  }, [found]);
  // The turn that was first stays where it was, and takes the focus from the button that is now far above.
  useLayoutEffect(() => {
    if (!place.current) return;
    const { turn, top } = place.current;
    place.current = undefined;
    scroller.current?.scrollBy({ top: turn.getBoundingClientRect().top - top });
    turn.tabIndex = -1;
    turn.focus({ preventScroll: true });
  }, [children]);
  return (
    <div class="scroll" ref={scroller} onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
      const atEnd = scrollHeight - scrollTop - clientHeight < 24;
      follow(atEnd || (position.following && scrollTop >= position.top));
      position.top = scrollTop;
    }}>
      <div class="transcript" role="log" aria-label="Messages">
        {showEarlier && <button class="more" onClick={goBack}>Show earlier messages</button>}
        {children}
      </div>
      {away && <div class="to-end"><button class="icon round" aria-label="Go to the end" onClick={toEnd}><ArrowDown /></button></div>}
    </div>
  );
}
