import { Catch, HttpException, HttpStatus } from '@nestjs/common';
import type { ArgumentsHost } from '@nestjs/common';
import { BaseExceptionFilter } from '@nestjs/core';
import { MnemosyneException } from '../model/result.js';
import type { ErrorCode } from '../model/result.js';

const STATUSES: Record<ErrorCode, HttpStatus> = {
  Validation: HttpStatus.BAD_REQUEST,
  NotFound: HttpStatus.NOT_FOUND,
  Conflict: HttpStatus.CONFLICT,
  InvalidState: HttpStatus.CONFLICT,
  Blocked: HttpStatus.UNPROCESSABLE_ENTITY,
  Unsupported: HttpStatus.NOT_IMPLEMENTED,
  Unavailable: HttpStatus.SERVICE_UNAVAILABLE,
};

/** Answers what `unwrap` throws with an HTTP status. Register it with `APP_FILTER` or `@UseFilters`. */
@Catch(MnemosyneException)
export class MnemosyneExceptionFilter extends BaseExceptionFilter {
  override catch(exception: MnemosyneException, host: ArgumentsHost): void {
    // A global filter also sees GraphQL resolvers and message handlers, which have no response.
    if (host.getType() !== 'http') throw exception;
    const { code, message } = exception;
    const statusCode = STATUSES[code];
    super.catch(new HttpException({ statusCode, code, message }, statusCode), host);
  }
}
