/* global window */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { answer, backstage, begin, button, elsewhere, finished, lastReply, member, newChat, newPage, proxy, say, see, signIn, transcript, visit } from "../browser.js";
import { paste } from "../chats.js";
import { look, portrait } from "../looks.js";

const hostile = `
<script>window.owned = 1</script>

<img src="${elsewhere}/img" onerror="window.owned = 1"> <svg onload="window.owned = 1"></svg> <iframe src="${elsewhere}/frame"></iframe>

<style>body { display: none }</style> <link rel="stylesheet" href="${elsewhere}/css"> <base href="${elsewhere}/"> <meta http-equiv="refresh" content="0;url=${elsewhere}">

<form action="${elsewhere}"><input name="password"><button>Approve</button></form> <code><img src=x onerror="window.owned = 1"//

![pixel](${elsewhere}/pixel.png) ![quote"onerror="window.owned=1](x"onerror="window.owned=1) [script](javascript:window.owned=1) [entity](&#106;avascript:window.owned=1)
[data](data:text/html,x) [inside](#/account) [route](/api/me) [fair](${elsewhere}/page "a \\" onmouseover=\\"window.owned=1")

\`\`\`"><img src=x onerror=window.owned=1>
</code></pre><script>window.owned = 1</script>
\`\`\`

\`\`\`html
<script>window.owned = 1</script>
\`\`\`

${"x".repeat(400)}

The end.`;

export const chat = {
  async "a reply streams, and a reload in mid-answer loses nothing"({ bob }) {
    await begin(bob, "hold on");
    await see(lastReply(bob), "first");
    await say(bob, "and then");
    await see(bob, "Queued");
    await bob.getByLabel("Your message").fill("a draft");
    await bob.reload();
    await see(lastReply(bob), "first");
    assert.deepEqual(await transcript(bob), ["hold on", "first", "and then"]);
    assert.equal(await bob.getByLabel("Your message").inputValue(), "a draft");
    await look(bob, "streaming");
    await backstage("release");
    await see(bob, "re: and then");
    await finished(bob);
    assert.deepEqual(await transcript(bob), ["hold on", "first second", "and then", "re: and then"]);
    assert.equal(await backstage("model-calls", { text: "hold on" }), "1");
  },

  async "a turn that waits for the model says so"({ bob }) {
    await begin(bob, "hold the only place");
    await see(lastReply(bob), "first");
    await begin(bob, "behind it");
    await see(lastReply(bob), "Waiting for the model");
    await backstage("release");
    await finished(bob);
    assert.deepEqual(await transcript(bob), ["behind it", "re: behind it"]);
    assert.equal(await bob.getByText("Waiting for the model").count(), 0);
  },

  async "a killed gateway loses neither the reply nor what is typed meanwhile"({ bob }) {
    await begin(bob, "hold through a crash");
    await see(lastReply(bob), "first");
    await backstage("kill");
    await see(bob, "Reconnecting");
    await say(bob, "typed meanwhile");
    await see(bob, "Waiting for the connection");
    await backstage("start");
    await backstage("release");
    await see(bob, "re: typed meanwhile");
    assert.deepEqual(await transcript(bob), ["hold through a crash", "first second", "typed meanwhile", "re: typed meanwhile"]);
  },

  async "stop keeps the text so far, and a failure says why"({ bob }) {
    await begin(bob, "hold for ever");
    await see(lastReply(bob), "first");
    await button(bob, "Stop").click();
    await see(lastReply(bob), "Stopped");
    assert.deepEqual(await transcript(bob), ["hold for ever", "first"]);
    await say(bob, "fail now");
    await lastReply(bob).getByRole("alert").waitFor();
    await say(bob, "/status");
    await see(bob, "Agent assistant on fake/small");
    await bob.getByLabel("Your message").fill("/");
    await look(bob, "commands");
  },

  async "a member's tool call waits for an admin, also across a reload"({ ada, bob }) {
    await begin(bob, "Deploy the release");
    await see(bob, "Waiting for an admin");
    await bob.reload();
    await see(bob.getByRole("group", { name: "Approval for deploy" }), '"build": 12345678901234567890');
    assert.equal(await button(bob, "Approve").count(), 0);
    await look(bob, "approval-in-chat");
    await visit(ada, "approvals");
    await see(ada, `for ${member.name} ${member.email}`);
    await look(ada, "approvals");
    assert.equal(await backstage("tool-runs"), "0");
    await button(ada, "Approve").click();
    await see(ada, "Nothing is waiting");
    await see(lastReply(bob), "is live");
    await finished(bob);
    await bob.reload();
    await bob.getByText("1 tool call").click();
    await see(lastReply(bob), "deployed to production");
    await look(bob, "tool-call");

    await begin(ada, "Deploy the hotfix");
    await button(ada, "Deny").click();
    await see(ada, "I did not deploy");
    assert.equal(await backstage("tool-runs"), "1");
  },

  async "hostile HTML stays text"({ bob }) {
    await begin(bob, `repeat ${hostile}`);
    await see(lastReply(bob), "The end.");
    await finished(bob);
    for (const when of ["streamed", "stored"]) {
      const reply = lastReply(bob).locator(".markdown");
      await reply.locator(".hljs-tag").first().waitFor();
      assert.ok((await reply.innerText()).includes("<script>window.owned = 1</script>"), when);
      const markup = await reply.locator(".prose *, pre *").evaluateAll((all) => all.flatMap((element) => [element.localName, ...element.getAttributeNames()]));
      const harmless = ["p", "br", "a", "href", "title", "target", "rel", "code", "span", "class"];
      assert.deepEqual(markup.filter((name) => !harmless.includes(name)), [], when);
      const links = await reply.locator("a[href]").evaluateAll((all) => all.map((link) => link.getAttribute("href")));
      assert.deepEqual(links.filter((link) => !link.startsWith(elsewhere)), [], when);
      assert.ok(links.includes(`${elsewhere}/pixel.png`) && links.includes(`${elsewhere}/page`), when);
      assert.equal(await bob.evaluate(() => window.owned), undefined, when);
      await bob.reload();
    }
    await see(lastReply(bob), "The end.");
    await look(bob, "hostile");
    assert.equal(await backstage("visits-elsewhere"), "0");
  },

  async "files go with a message, to the chosen model"({ bob }) {
    await newChat(bob);
    await bob.getByLabel("Agent and model").selectOption({ label: "assistant · large" });
    await bob.locator("input[type=file]").setInputFiles([
      { name: "notes & plans.txt", mimeType: "text/plain", buffer: Buffer.from("buy milk") },
      { name: "logo.png", mimeType: "image/png", buffer: readFileSync(new URL("../../public/icon.png", import.meta.url)) },
    ]);
    await button(bob, "Remove logo.png").waitFor();
    await button(bob, "Remove notes & plans.txt").waitFor();
    await say(bob, "Read these");
    await see(lastReply(bob), "buy milk");
    await see(lastReply(bob).locator("footer"), "large");
    assert.equal(await bob.getByAltText("logo.png").evaluate((image) => image.decode().then(() => image.naturalWidth)), 192);
    const download = await bob.request.get(await bob.getByRole("link", { name: "notes & plans.txt" }).getAttribute("href"));
    assert.equal(await download.text(), "buy milk");
    await look(bob, "attachments");
  },

  async "a file that cannot be read is said to be so, before and after it is sent"({ bob }) {
    await bob.locator("input[type=file]").setInputFiles({ name: "photo.heic", mimeType: "image/heic", buffer: Buffer.from("\0\0\0\x18ftypheic\0\0\0\0") });
    await see(bob.locator(".composer .alert"), "Export it as JPEG or PNG");
    await look(bob, "unreadable-draft");
    await say(bob, "And this");
    await see(lastReply(bob).locator(".alert"), "It is a HEIC image");
    await bob.reload();
    await see(lastReply(bob).locator(".alert"), "It is a HEIC image");
    await look(bob, "unreadable");
  },

  async "conversations are searched, renamed and deleted"({ bob }) {
    await bob.getByLabel("Search messages").fill('"RE: AND THEN"');
    await bob.getByRole("link", { name: "hold on re: and then" }).click();
    await see(bob.locator(".found"), "re: and then");
    await look(bob, "search");
    await button(bob, "Rename").click();
    await answer(bob, "Rename", { Title: "<b>Plans</b>" });
    await bob.getByRole("heading", { name: "<b>Plans</b>" }).waitFor();
    await bob.getByLabel("Search messages").fill("");
    await bob.getByRole("link", { name: "<b>Plans</b>", exact: true }).waitFor();
    await button(bob, "Delete").click();
    await answer(bob, "Delete");
    await bob.getByRole("link", { name: "<b>Plans</b>" }).waitFor({ state: "detached" });
  },

  async "on a phone the menu is a drawer, which the keyboard opens and closes"({ bob }) {
    await bob.setViewportSize({ width: 375, height: 740 });
    await button(bob, "Menu").press("Enter");
    await button(bob, "Close the menu").and(bob.locator(":focus")).waitFor();
    await bob.keyboard.press("Escape");
    await button(bob, "Close the menu").waitFor({ state: "hidden" });
    await button(bob, "Menu").click();
    await look(bob, "drawer");
  },

  async "it works under a path of a proxy that passes no WebSocket"({ browser }) {
    const page = await newPage(browser, proxy);
    await page.goto(proxy);
    await signIn(page, member);
    await say(page, "over polling");
    await see(page, "re: over polling");
    assert.deepEqual(page.faults, []);
    await page.context().close();
  },

  async "Markdown has tables and highlighted code"({ ada }) {
    await begin(ada, "How should a client retry a failed send?");
    await finished(ada);
    await see(lastReply(ada).getByRole("table"), "overloaded");
    await see(lastReply(ada).locator(".hljs-keyword"), "const");
    await look(ada, "chat");
    await portrait(ada);
  },

  async "Markdown that is too costly to draw is shown as it was written"({ bob }) {
    const wideTable = `${"|a".repeat(2048)}\n${"|-".repeat(2048)}\n${"x\n".repeat(4096)}`;
    const nestedQuotes = `${">".repeat(2048)}${"a\n".repeat(2048)}`;
    for (const costly of [wideTable, nestedQuotes, `- a\n${"  b\n".repeat(16_384)}`, "|**1. ".repeat(4096), `a${" ".repeat(16_384)}`, `[a]: https://a.test/${"b".repeat(8192)}\n\n${"[a]\n\n".repeat(1024)}`]) {
      await newChat(bob);
      await paste(bob, `repeat ${costly}end`);
      await bob.getByRole("button", { name: "Send", exact: true }).click();
      await finished(bob);
      assert.equal(await lastReply(bob).locator(".markdown code").textContent(), `${costly}end`);
    }
  },
};
