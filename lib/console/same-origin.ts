import type { IncomingHttpHeaders } from 'node:http';
import { ForbiddenException, HttpStatus } from '@nestjs/common';
import { PAGE_HEADER } from './protocol.js';

/**
 * No form can send the page's header. A script on another site can if the host's CORS policy is
 * generous, so the browser's own account of where the request came from is checked too.
 */
export function requireSameOrigin(headers: IncomingHttpHeaders): void {
  if (!headers[PAGE_HEADER]) throw new ForbiddenException(`The ${PAGE_HEADER} header is missing`);

  const { 'sec-fetch-site': site, origin, host } = headers;
  if (site) {
    if (site !== 'same-origin') throw new ForbiddenException('The request came from another site');
    return;
  }
  // Over plain HTTP, browsers send Sec-Fetch-Site only to localhost.
  if (origin && URL.parse(origin)?.host !== host) {
    const message = 'Origin and Host differ. A proxy must pass the Host header on';
    throw new ForbiddenException({ statusCode: HttpStatus.FORBIDDEN, code: 'WrongHost', message });
  }
}
