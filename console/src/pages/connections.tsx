import { type Schemas, api, byId, call } from "../api";
import { Action, Badge, Time, type Tone } from "../ui/controls";
import { confirm } from "../ui/form";
import { useLoad } from "../ui/load";
import { List, Section } from "../ui/page";

type Connection = Schemas["Connection"];

const states: Record<Connection["state"], [Tone, string]> = {
  disconnected: ["plain", "Not connected"],
  connected: ["good", "Connected"],
  limited: ["warn", "Asks for more permissions"],
  expired: ["bad", "Expired"],
};

/** The link leads to the gateway's public address, to which the tool server sends the browser back. */
async function connect({ id }: Connection) {
  const { url } = await call(api.POST("/api/connections/{id}/link", byId(id)));
  location.assign(url);
}

/** Shows nothing on a gateway where no tool server takes an account. */
export function Connections() {
  const connections = useLoad(() => call(api.GET("/api/connections")), [], 10_000);
  if (!connections.data?.length && !connections.error) return null;
  const disconnect = ({ id, shared }: Connection) => confirm(`Disconnect from ${id}?`, `Agents lose its tools at once, for ${shared ? "everyone" : "you"}.`, "Disconnect", () =>
    call(api.DELETE("/api/connections/{id}", byId(id))).then(connections.reload));
  return (
    <Section title="Tool accounts" lead="Agents use your own accounts only for you, in conversations that nobody else can read.">
      <List from={connections} empty={null} columns={{
        Server: (row) => <strong>{row.id}</strong>,
        "Used for": (row) => (row.shared ? "Everyone" : "You"),
        State: (row) => <Badge tone={states[row.state][0]}>{states[row.state][1]}</Badge>,
        Connected: (row) => row.connectedAt && <Time at={row.connectedAt} />,
        Actions: (row) => (
          <>
            <Action run={() => connect(row)}>{row.state === "disconnected" ? "Connect" : "Connect again"}</Action>
            {row.state !== "disconnected" && <button class="danger" onClick={() => disconnect(row)}>Disconnect</button>}
          </>
        ),
      }} />
    </Section>
  );
}
