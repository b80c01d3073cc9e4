import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { answer, begin, button, finished, lastReply, row, say, see, visit } from "../browser.js";
import { look } from "../looks.js";

async function ask(page, text, expected) {
  await say(page, text);
  await see(lastReply(page), expected);
  await finished(page);
}

export default {
  async "what is remembered in one conversation is known in the next"({ bob }) {
    await begin(bob, "remember that I am vegetarian");
    await see(lastReply(bob), "Saved");
    await ask(bob, "The budget for the trip is 900 euros.", "Noted.");
    await begin(bob, "what may I eat");
    await see(lastReply(bob), "Anything without meat.");
  },

  async "the history and the handbook are searched, and a table is sent as a file"({ bob }) {
    await ask(bob, "what did we say about the budget", "900 euros");
    await ask(bob, "what does the handbook say", "28 days");
    await ask(bob, "send me that as a CSV", "Done:");
    const download = bob.waitForEvent("download");
    await lastReply(bob).getByRole("link", { name: /leave\.csv/ }).click();
    assert.equal(await readFile(await (await download).path(), "utf8"), "kind,days\nholiday,28");
  },

  async "a reminder comes to the conversation"({ bob }) {
    await say(bob, "remind me in a moment to stretch");
    await see(bob, /Reminder.*Stretch your legs/);
  },

  async "people see, change, add to and delete their memory"({ ada, bob }) {
    await visit(bob, "account");
    await button(row(bob, "Is vegetarian"), "Change").click();
    await answer(bob, "Save", { Memory: "Is <b>vegan</b>" });
    await button(bob, "Add a memory").click();
    await answer(bob, "Save", { Memory: "W".repeat(500) });
    await row(bob, "WWW").waitFor();
    await look(bob, "memory");
    await button(row(bob, "Is <b>vegan</b>"), "Forget").click();
    await answer(bob, "Forget");
    await row(bob, "vegan").waitFor({ state: "detached" });
    await visit(ada, "account");
    await see(ada, "Nothing is remembered");
  },
};
