import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import type { AddressInfo, Socket } from 'node:net';

function pass(bytes: Buffer, to: Socket, delayMs: number) {
  if (delayMs === 0) to.write(bytes);
  else setTimeout(() => to.write(bytes), delayMs);
}

/** A TCP proxy on loopback in front of the tests' server, with the faults of a network. */
export async function startProxy(serverPort: number, host = '127.0.0.1') {
  const sockets = new Set<Socket>();
  const state = {
    silent: false,
    loseNextAnswer: false,
    loseNextConnection: false,
    requestDelayMs: 0,
    answerDelayMs: 0,
    roundTrips: 0,
  };

  const listener = createServer((client) => {
    if (state.loseNextConnection) {
      state.loseNextConnection = false;
      client.destroy();
      return;
    }
    const server = connect(serverPort, host);
    let awaitingAnswer = false;
    client.on('data', (bytes) => {
      awaitingAnswer = true;
      if (!state.silent) pass(bytes, server, state.requestDelayMs);
    });
    server.on('data', (bytes) => {
      if (awaitingAnswer) state.roundTrips++;
      awaitingAnswer = false;
      if (state.loseNextAnswer) {
        state.loseNextAnswer = false;
        client.destroy();
      } else if (!state.silent) pass(bytes, client, state.answerDelayMs);
    });
    for (const [socket, other] of [
      [client, server],
      [server, client],
    ]) {
      sockets.add(socket.setNoDelay());
      socket.on('error', () => undefined).on('close', () => other.end());
    }
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');

  async function close() {
    sockets.forEach((socket) => socket.destroy());
    await once(listener.close(), 'close');
  }
  return Object.assign(state, { port: (listener.address() as AddressInfo).port, close });
}
