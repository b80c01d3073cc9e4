import type { Schemas } from "../api";
import { Alert } from "../ui/controls";

/** Says which files the agent does not get whole, and what to do. */
export function Notices({ notices }: { notices: Schemas["FileNotice"][] }) {
  return <>{notices.map(({ name, note }, i) => <Alert key={i} tone="warn"><strong dir="auto">{name}</strong>{note}</Alert>)}</>;
}
