// The agents in this folder speak their protocols through the protocols' own SDKs, and have no mind of their own:
// a Go test, at the address in DIRECTOR, tells them what to do with each message. See internal/testing/agentpeer.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

/**
 * Tells the test what has arrived, and yields the actions that it answers with. Aborting the signal tells it of a cancellation.
 *
 * A call has session, text, history (the earlier messages' texts, where the protocol carries them), files ({name, mimeType, data}
 * in base64) and model. After an ask, the agent makes a second call that has only session and allowed.
 *
 * An action has one of: text, thought, toolStart {id, name}, toolEnd {id, failed}, file {name, mimeType, data},
 * usage {input, output}, or, as the last, ask {id, name, arguments}, question, fail or crash.
 */
export async function* direct(call, signal) {
  const response = await fetch(process.env.DIRECTOR, { method: "POST", body: JSON.stringify(call), signal });
  for await (const line of createInterface({ input: Readable.fromWeb(response.body) })) {
    yield JSON.parse(line);
  }
}

/** Fetches a file that the gateway has given as a link. */
export async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`HTTP ${response.status} for a file`);
  return Buffer.from(await response.arrayBuffer()).toString("base64");
}

/** Listens on the loopback port in PORT, and ends the process when the test does. */
export function listen(server) {
  server.listen(Number(process.env.PORT), "127.0.0.1", () => console.log("listening"));
  process.stdin.on("end", () => process.exit()).resume();
}
