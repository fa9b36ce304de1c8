import { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers';
import type { Engine } from './engine.js';
import { isCancelRequest, RESET_SESSION, TERMINATE, TOO_MANY_CONNECTIONS } from './protocol.js';

type Done = (error?: Error | null) => void;

/** The socket that has each engine's one session. */
const holders = new WeakMap<Engine, EmbeddedSocket>();

/**
 * Stands in for the TCP socket of `pg`, so that types, binary parameters and errors behave as they
 * do with a server. It counts on `pg` writing whole messages.
 */
export class EmbeddedSocket extends Duplex {
  private greeted = false;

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
    if (!this.greeted) this.greet(messages);
    else if (messages.equals(TERMINATE)) this.hangUp();
    else if (holders.get(this.engine) === this) this.forward(messages);
    done();
  }

  override _destroy(error: Error | null, done: Done): void {
    this.leaveSession();
    done(error);
  }

  private greet(packet: Buffer): void {
    this.greeted = true;
    // A query runs to its end on this thread, so none is ever left to cancel.
    if (isCancelRequest(packet)) return this.hangUp();
    if (holders.has(this.engine)) {
      this.deliver(TOO_MANY_CONNECTIONS);
      return this.hangUp();
    }
    holders.set(this.engine, this);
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

  private hangUp(): void {
    this.leaveSession();
    // After any reply that is still on its way.
    setImmediate(() => this.deliver(null));
  }

  private leaveSession(): void {
    if (holders.get(this.engine) === this) holders.delete(this.engine);
  }
}
