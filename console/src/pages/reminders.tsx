import { AlarmClock } from "lucide-preact";
import { fromCron, inWords } from "../admin/schedule/times";
import { type Schemas, api, byId, call } from "../api";
import { href } from "../router";
import { Badge, Empty } from "../ui/controls";
import { confirm } from "../ui/form";
import { useLoad } from "../ui/load";
import { List, Section } from "../ui/page";

type Reminder = Schemas["Reminder"];

/** A person has fewer than a page of them. */
async function soonestFirst() {
  const reminders = await call(api.GET("/api/me/reminders", { params: { query: { limit: 100 } } }));
  return reminders.toSorted((a, b) => Date.parse(a.nextAt) - Date.parse(b.nextAt));
}

/** In the reminder's own zone, as its confirmation stated it. */
function Next({ nextAt, timeZone }: Reminder) {
  const shown = new Date(nextAt).toLocaleString(undefined, { timeZone, weekday: "short", year: "numeric", month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
  return <>{shown}<small>{timeZone}</small></>;
}

function Repeats({ cron }: Reminder) {
  if (!cron) return <>Once</>;
  const times = fromCron(cron);
  return times ? <>{inWords(times)}</> : <code>{cron}</code>;
}

function Where({ channel, chatName, conversationId }: Reminder) {
  const place = channel === "api" ? "Web" : [chatName, channel].filter(Boolean).join(" on ");
  return <span class="named">{conversationId ? <a href={href("chat", conversationId)}>{place}</a> : place}</span>;
}

export function Reminders() {
  const reminders = useLoad(soonestFirst, [], 10_000);
  const cancel = ({ id, text }: Reminder) => confirm("Delete this reminder?", text, "Delete", () =>
    call(api.DELETE("/api/me/reminders/{id}", byId(id))).then(reminders.reload));
  return (
    <Section title="Reminders" lead="Each comes where you asked for it.">
      <List from={reminders} empty={<Empty icon={AlarmClock} title="No reminders">To set one, ask an agent that has reminders: “remind me tomorrow at 9”.</Empty>} columns={{
        Reminder: (row) => <><span dir="auto">{row.text}</span> {row.prompt && <Badge>prompt</Badge>}</>,
        Next: (row) => <Next {...row} />,
        Repeats: (row) => <Repeats {...row} />,
        Where: (row) => <Where {...row} />,
        Actions: (row) => <button class="danger" onClick={() => cancel(row)}>Delete</button>,
      }} />
    </Section>
  );
}
