// The conformance suite's servers listen on every address. Loaded before it, this keeps them on loopback,
// and has them bound at once, since the suite reads each port without waiting.
const dns = require("node:dns");
const { Server } = require("node:net");

const { listen } = Server.prototype;
Server.prototype.listen = function (port, ...rest) {
  const { lookup } = dns;
  dns.lookup = (host, options, done = options) => (options.all ? done(null, [{ address: host, family: 4 }]) : done(null, host, 4));
  try {
    return listen.call(this, port, "127.0.0.1", ...rest);
  } finally {
    dns.lookup = lookup;
  }
};
