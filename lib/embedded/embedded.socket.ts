import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers';
import type { Engine } from './engine.js';
import { isCancelRequest, RESET_SESSION, TERMINATE, TOO_MANY_CONNECTIONS } from './protocol.js';

type Done = (error?: Error | null) => void;

/** Each engine has one session, and this is the socket that is connected to it. */
const connectedSockets = new WeakMap<Engine, EmbeddedSocket>();

/**
 * Stands in for the TCP socket of `pg`, so that types, binary parameters and errors behave as they
 * do with a server. It relies on `pg` writing whole messages.
 */
export class EmbeddedSocket extends Duplex {
  private hasStarted = false;

  constructor(private readonly engine: Engine) {
    super({ allowHalfOpen: false });
  }

  connect(): void {
    setImmediate(() => this.emit('connect'));
  }

  setNoDelay(): void {}
  ref(): void {}
  unref(): void {}
  override _read(): void {}

  override _writev(writes: { chunk: Buffer }[], done: Done): void {
    const messages = Buffer.concat(writes.map(({ chunk }) => chunk));
    if (!this.hasStarted) this.handleStartup(messages);
    else if (messages.equals(TERMINATE)) this.disconnect();
    else if (connectedSockets.get(this.engine) === this) this.forward(messages);
    done();
  }

  override _destroy(error: Error | null, done: Done): void {
    this.leaveSession();
    done(error);
  }

  private handleStartup(packet: Buffer): void {
    this.hasStarted = true;
    // Queries block this thread, so a cancel request always arrives after its query has ended.
    if (isCancelRequest(packet)) return this.disconnect();
    if (connectedSockets.has(this.engine)) {
      this.deliver(TOO_MANY_CONNECTIONS);
      return this.disconnect();
    }
    connectedSockets.set(this.engine, this);
    this.run(RESET_SESSION);
    this.forward(packet);
  }

  private forward(messages: Buffer): void {
    this.run(messages, (reply) => this.deliver(reply));
  }

  private run(messages: Buffer, onReply?: (reply: Buffer) => void): void {
    this.engine.exchange(messages).then(onReply, (error: Error) => this.destroy(error));
  }

  /** In a later turn of the event loop, so that a run of queries cannot starve timers and I/O. */
  private deliver(bytes: Buffer | null): void {
    setImmediate(() => this.push(bytes));
  }

  private disconnect(): void {
    this.leaveSession();
    // After any reply that is still on its way.
    setImmediate(() => this.deliver(null));
  }

  private leaveSession(): void {
    if (connectedSockets.get(this.engine) === this) connectedSockets.delete(this.engine);
  }
}
