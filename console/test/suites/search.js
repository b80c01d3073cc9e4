import assert from "node:assert/strict";
import { rest, see, visit } from "../browser.js";
import { prepare } from "../chats.js";
import { look } from "../looks.js";

const search = (page, text) => page.getByLabel("Search messages").fill(text);
const marksIn = (within) => within.locator("mark").allTextContents();
const filler = "Nothing of note is in this paragraph.\n\n".repeat(40);

export default {
  async "a question finds its answer, which opens at the marked words"({ bob }) {
    await prepare(bob, "trip", ["Plans for 🎉 the summer", `repeat ${filler}We **booked** two cafés, and no bookshop.\n\n\`\`\`js\nconst booking = "<b>";\n\`\`\``, "thanks"]);
    await visit(bob);
    await search(bob, "which cafe was I booking?");
    const hit = bob.locator(".hit").first();
    await hit.waitFor();
    assert.deepEqual(await marksIn(hit), ["booked", "cafés", "booking"]);
    await hit.click();
    const reply = bob.locator(".found .reply");
    await reply.locator("code .hljs-keyword").waitFor();
    assert.deepEqual(await marksIn(bob.locator(".transcript")), ["booked", "cafés", "booking"]);
    const top = await reply.locator("mark").first().evaluate((mark) => mark.getBoundingClientRect().top / mark.ownerDocument.defaultView.innerHeight);
    assert.ok(top > 0 && top < 1, `the mark is at ${top} of the window`);
    await look(bob, "search-words");
    await bob.reload();
    await reply.locator("mark").first().waitFor();
  },

  async "another hit moves the marks"({ bob }) {
    await search(bob, "summers");
    await bob.locator(".hit small mark").getByText("summer").first().click();
    await bob.locator(".found .bubble mark").waitFor();
    assert.deepEqual(await marksIn(bob.locator(".transcript")), ["summer"]);
  },

  async "titles, Chinese and parts of words are found"({ bob }) {
    await prepare(bob, "cat", ["我的猫叫咪咪"]);
    await search(bob, "猫");
    await bob.locator(".hit small mark").getByText("猫").first().click();
    await see(bob.locator(".found mark"), "猫");
    await rest(bob, "PATCH", "/api/conversations/web-cat", { title: "<i>Pets</i>" });
    await search(bob, "pet");
    await see(bob.locator(".hit span mark"), "Pets");
    await see(bob.locator(".hit"), "<i>Pets</i>");
    await search(bob, "ooksho");
    await see(bob, "put it in quotes");
    await search(bob, '"OOKSHO"');
    await bob.locator(".hit mark").getByText("ooksho").first().click();
    await see(bob.locator(".found mark"), "bookshop");
  },
};
