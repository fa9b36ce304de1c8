/** The few messages of PostgreSQL's wire protocol that we handle, because PGlite does not. */

const CANCEL_REQUEST_CODE = 80877102;

function message(type: string, body = ''): Buffer {
  const bytes = Buffer.from(`${type}\0\0\0\0${body}`);
  bytes.writeInt32BE(bytes.length - 1, 1);
  return bytes;
}

export function isCancelRequest(firstPacket: Buffer): boolean {
  return firstPacket.readInt32BE(4) === CANCEL_REQUEST_CODE;
}

export const TERMINATE = message('X');

/** Drops what a connection leaves behind: its transaction, settings, role and locks. */
export const RESET_SESSION = Buffer.concat([
  message('S'),
  message('Q', 'ROLLBACK\0'),
  message('Q', 'DISCARD ALL\0'),
]);

export const TOO_MANY_CONNECTIONS = message(
  'E',
  'SFATAL\0C53300\0Mthe embedded database takes one connection at a time\0\0',
);
