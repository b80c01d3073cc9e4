"""An agent of kind http that answers with JSON: python3 agent.py"""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Agent(BaseHTTPRequestHandler):
    def do_POST(self):
        turn = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = turn["sender"]["name"] or turn["sender"]["id"]
        # Your own work goes here.
        text = f'Hello, {name}. You said "{turn["content"]}", after {len(turn["history"])} earlier messages.'
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"text": text}).encode())


server = ThreadingHTTPServer(("127.0.0.1", int(os.environ.get("PORT", 8700))), Agent)
print(f"listening on http://127.0.0.1:{server.server_port}", flush=True)
server.serve_forever()
