import type { Schemas } from "../api";
import { Alert } from "../ui/controls";

/** Says which files the agent does not get whole, and what to do. A notice with no name is about the turn itself. */
export function Notices({ notices }: { notices: Schemas["FileNotice"][] }) {
  return <>{notices.map(({ name, note }, i) => <Alert key={i} tone="warn">{name && <strong dir="auto">{name}</strong>}{note}</Alert>)}</>;
}
