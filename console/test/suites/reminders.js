import assert from "node:assert/strict";
import { answer, begin, button, finished, hostileName, lastReply, rest, row, say, see, visit } from "../browser.js";
import { look } from "../looks.js";

const remind = (details) => `remind ${JSON.stringify(details)}`;
const lastReminder = (page) => page.getByRole("article", { name: "Reminder" }).last();

export default {
  async "a reminder comes into the open conversation"({ bob }) {
    await begin(bob, remind({ text: "Water the *plants*", in: "1s" }));
    await see(lastReminder(bob), "Reminder: Water the *plants*");
    assert.equal(await bob.getByRole("article", { name: "Message" }).count(), 1);
    await look(bob, "reminder-delivered");
  },

  async "one comes while a turn waits for approval"({ bob }) {
    await say(bob, remind({ text: "Stand up", in: "3s" }));
    await see(lastReply(bob), "is set for");
    await say(bob, "deploy");
    await button(bob, "Deny").waitFor();
    await see(lastReminder(bob), "Reminder: Stand up");
    await button(bob, "Deny").click();
    await see(bob, "This call was denied");
    await say(bob, "hello");
    await see(lastReply(bob), "re: hello");
    assert.equal(await bob.getByText("Reminder: Stand up").count(), 1);
  },

  async "the account lists them for their owner alone, who can delete one"({ ada, bob }) {
    for (const details of [{ text: hostileName, in: "2d" }, { text: "Summarise the news", cron: "0 9 * * 1-5", timezone: "Asia/Tokyo", prompt: true }]) {
      await say(bob, remind(details));
      await see(lastReply(bob), details.cron ?? "is set for");
      await finished(bob);
    }
    await visit(bob, "account");
    await see(row(bob, "Summarise the news"), "Monday to Friday at 09:00");
    await see(row(bob, "Summarise the news"), /09:00.*Asia\/Tokyo/);
    await see(row(bob, hostileName), "Once");
    await look(bob, "reminders");
    await visit(ada, "account");
    await see(ada, "No reminders");

    await button(row(bob, hostileName), "Delete").click();
    await answer(bob, "Delete");
    await row(bob, hostileName).waitFor({ state: "detached" });
    assert.deepEqual((await rest(bob, "GET", "/api/me/reminders")).map(({ text }) => text), ["Summarise the news"]);
    await row(bob, "Summarise the news").getByRole("link").click();
    await see(bob, "Reminder: Stand up");
  },
};
