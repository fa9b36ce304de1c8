import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { Controller, Get, Param } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { ExecutionContextHost } from '@nestjs/core/helpers/execution-context-host.js';
import { Test } from '@nestjs/testing';
import { MnemosyneException, MnemosyneExceptionFilter, unwrap } from 'nestjs-mnemosyne';

const detail = { sqlState: '40001', serverMessage: 'for the operator' };

@Controller()
class FailingController {
  @Get(':code')
  fail(@Param('code') code) {
    return unwrap({ ok: false, error: { code, message: 'the reason', detail } });
  }
}

it('unwrap gives the value, or throws the whole error', () => {
  expect(unwrap({ ok: true, value: 7 })).toBe(7);
  const failing = () => new FailingController().fail('Conflict');
  expect(failing).toThrow(MnemosyneException);
  expect(failing).toThrow(expect.objectContaining({ code: 'Conflict', detail }));
});

describe('over HTTP', () => {
  let app;
  beforeAll(async () => {
    const module = await Test.createTestingModule({
      controllers: [FailingController],
      providers: [{ provide: APP_FILTER, useClass: MnemosyneExceptionFilter }],
    }).compile();
    app = module.createNestApplication({ logger: false });
    await app.listen(0, '127.0.0.1');
  });
  afterAll(() => app.close());

  it.each([
    ['Validation', 400],
    ['NotFound', 404],
    ['Conflict', 409],
    ['InvalidState', 409],
    ['Blocked', 422],
    ['Unsupported', 501],
    ['Unavailable', 503],
  ])('answers %s with %d, and without the detail', async (code, statusCode) => {
    const response = await fetch(`${await app.getUrl()}/${code}`);

    expect(response.status).toBe(statusCode);
    expect(await response.json()).toEqual({ statusCode, code, message: 'the reason' });
  });
});

it('passes the exception on outside HTTP', () => {
  const host = new ExecutionContextHost([]);
  host.setType('graphql');
  const exception = new MnemosyneException('NotFound', 'the reason');

  expect(() => new MnemosyneExceptionFilter().catch(exception, host)).toThrow(exception);
});
