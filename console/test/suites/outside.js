import assert from "node:assert/strict";
import { answer, backstage, begin, button, finished, lastReply, newChat, rest, say, see, transcript, visit } from "../browser.js";
import { composer, converse } from "../chats.js";
import { look } from "../looks.js";

const picker = (page) => page.getByLabel("Agent and model");
const call = (page, text) => lastReply(page).locator("details").filter({ hasText: text });
const card = (page, tool) => page.getByRole("group", { name: `Approval for ${tool}` });

async function pick(page, label) {
  await newChat(page);
  await picker(page).selectOption({ label });
}

export default {
  async "an agent's models and commands are offered after its first turn"({ bob }) {
    // With its timers stopped, only the turn's end can tell the page.
    await bob.addInitScript(() => (globalThis.setInterval = () => 0));
    await pick(bob, "coder · ACP agent");
    assert.deepEqual(await picker(bob).locator("option").allInnerTexts(), ["coder · ACP agent", "flow · HTTP agent", "eager · ACP agent", "assistant · small"]);
    await converse(bob, "hello");
    await see(lastReply(bob).locator("footer"), /^coder$/);
    await picker(bob).selectOption({ label: "coder · large" });
    await composer(bob).fill("/re");
    await see(bob.getByRole("option", { name: "/review" }), "Reviews the changes");
    await look(bob, "outside-commands");
    await bob.getByRole("option", { name: "/review" }).click();
    await composer(bob).press("Enter");
    await see(bob, "re: /review");
  },

  async "a call waits for its approval, and is made only then"({ bob }) {
    await say(bob, "build");
    await see(card(bob, "execute"), "make all");
    await call(bob, "Waiting to call execute").waitFor();
    assert.equal(await call(bob, "Calling").count(), 0);
    await button(card(bob, "execute"), "Approve").click();
    await call(bob, "Calling execute").waitFor();
    await backstage("release");
    await call(bob, "Called execute").waitFor();
    await finished(bob);
    await say(bob, "build");
    await button(card(lastReply(bob).and(bob.locator("[aria-busy=true]")), "execute"), "Deny").click();
    await call(bob, "Did not call execute Denied").waitFor();
    await finished(bob);
  },

  async "a call that needed no permission shows no empty box, and another turn waits for the agent"({ ada, bob }) {
    await say(bob, "look");
    await call(bob, "Error from search").waitFor();
    await call(bob, "Calling Read").locator("summary").click();
    await see(lastReply(bob), "makes its calls itself");
    await begin(ada, "next");
    await see(ada, "Waiting for the agent, which is busy…");
    await look(bob, "outside-calls");
    await backstage("release");
    await finished(bob);
    await bob.reload();
    await bob.getByText("2 tool calls").click();
    await see(lastReply(bob).locator(".call").last(), "search on coder Failed");
    assert.equal(await lastReply(bob).locator("pre").count(), 0);
    await see(ada, "re: next");
  },

  async "two requests stay put while text streams, and one that the agent leaves is void"({ bob }) {
    await pick(bob, "eager · ACP agent");
    await say(bob, "go");
    await card(bob, "delete").waitFor();
    await card(bob, "edit").hover();
    const place = await card(bob, "edit").boundingBox();
    const lines = await lastReply(bob).getByText(/^Line/).count();
    await see(bob, `Line ${lines + 12}.`);
    assert.deepEqual(await card(bob, "edit").boundingBox(), place);
    assert.equal(await call(bob, "Waiting to call").count(), 2);
    await button(card(bob, "edit"), "Approve").click();
    await see(card(bob, "delete"), "The agent stopped waiting for it");
    await call(bob, "delete Void").waitFor();
    await card(bob, "delete").scrollIntoViewIfNeeded();
    await look(bob, "outside-void");
  },

  async "nothing can be edited, and a retry warns first and removes nothing"({ ada, bob }) {
    await pick(bob, "flow · HTTP agent");
    await converse(bob, "one");
    await say(bob, "crash");
    await see(lastReply(bob).getByRole("alert"), "outcome is unknown");
    assert.equal(await button(bob, "Edit").count(), 0);
    await button(bob, "Retry").click();
    await see(bob.getByRole("dialog"), "may repeat an action");
    await button(bob.getByRole("dialog"), "Cancel").click();
    await button(bob, "Regenerate").click();
    await answer(bob, "Send again");
    const notice = lastReply(bob).getByText("was sent to the agent again");
    await notice.waitFor();
    assert.equal(await notice.locator("strong").count(), 0);
    await finished(bob);
    assert.deepEqual((await transcript(bob)).filter(Boolean), ["one", "re: one", "crash", "one", "re: one"]);
    assert.equal(await backstage("flow-calls"), "3");
    await look(bob, "outside-retry");

    await picker(bob).selectOption({ label: "assistant · small" });
    await say(bob, "two");
    await see(bob, "re: two");
    await finished(bob);
    assert.equal(await button(bob, "Edit").count(), 1);
    await button(bob, "Retry").click();
    await see(bob.getByRole("dialog"), "may repeat an action");

    const [failed] = await rest(ada, "GET", "/api/admin/activity?status=failed");
    await visit(ada, `admin/trace/${failed.messageId}`);
    await see(ada.locator(".trace li.failed"), /^Agent$/);
  },
};
