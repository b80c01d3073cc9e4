import { Brain, Plus } from "lucide-preact";
import { type Schemas, api, byId, call } from "../api";
import { Empty, Time } from "../ui/controls";
import { Field, ask, confirm } from "../ui/form";
import { usePages } from "../ui/load";
import { List, Section } from "../ui/page";

const hint = "One short fact, in up to 500 characters.";

export function Memories() {
  const memories = usePages((query) => call(api.GET("/api/me/memories", { params: { query } })));
  const add = () => ask("Add a memory", {
    verb: "Save",
    children: <Field label="Memory" name="text" hint={hint} placeholder="I am vegetarian" />,
    submit: (value) => call(api.POST("/api/me/memories", { body: { text: value("text") } })).then(memories.reload),
  });
  const change = ({ id, text }: Schemas["Memory"]) => ask("Change this memory", {
    verb: "Save",
    children: <Field label="Memory" name="text" hint={hint} initial={text} />,
    submit: (value) => call(api.PATCH("/api/me/memories/{id}", { ...byId(id), body: { text: value("text") } })).then(memories.reload),
  });
  const forget = ({ id }: Schemas["Memory"]) => confirm("Forget this?", "Agents are no longer told it. It may still stand in the messages of a conversation.", "Forget", () =>
    call(api.DELETE("/api/me/memories/{id}", byId(id))).then(memories.reload));
  return (
    <Section title="Memory" lead="What agents that have a memory know about you, here and in your linked direct chats. It is never used in a group." actions={<button onClick={add}><Plus />Add a memory</button>}>
      <List from={memories} empty={<Empty icon={Brain} title="Nothing is remembered" />} columns={{
        Memory: (row) => <span dir="auto">{row.text}</span>,
        Saved: (row) => <Time at={row.createdAt} />,
        Actions: (row) => <><button onClick={() => change(row)}>Change</button><button class="danger" onClick={() => forget(row)}>Forget</button></>,
      }} />
    </Section>
  );
}
