// An agent of kind http that streams its answer: node agent.mjs
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

async function answer(request, response) {
  if (request.method !== "POST") return response.writeHead(405).end();
  const { sender, content, history } = await json(request);
  response.writeHead(200, { "Content-Type": "text/plain; charset=utf-8" });
  response.write(`Hello, ${sender.name || sender.id}. `);
  // Your own work goes here.
  response.end(`You said "${content}", after ${history.length} earlier messages.`);
}

const port = process.env.PORT ?? 8700;
const server = createServer((request, response) => answer(request, response).catch((error) => {
  console.error(error);
  response.destroy();
}));
server.listen(port, "127.0.0.1", () => console.log(`listening on http://127.0.0.1:${port}`));
