import {
  Body,
  Controller,
  Delete,
  Get,
  HttpCode,
  HttpStatus,
  Param,
  Post,
  Query,
} from '@nestjs/common';
import { FeedbackDto, QuestionDto, TicketDto, WorkedTicketDto } from './desk.dto.js';
import { DeskService } from './desk.service.js';

/** A real app takes the tenant from the signed-in user, and not from the path. */
@Controller('tenants/:tenant')
export class DeskController {
  constructor(private readonly desk: DeskService) {}

  /** A POST, to keep the customer's words out of URLs and access logs. */
  @Post('suggestions')
  @HttpCode(HttpStatus.OK)
  suggest(@Param('tenant') tenant: string, @Body() { question }: QuestionDto) {
    return this.desk.suggest(tenant, question);
  }

  @Get('procedures')
  listProcedures(@Param('tenant') tenant: string, @Query('cursor') cursor?: string) {
    return this.desk.listProcedures(tenant, cursor);
  }

  @Post('procedures')
  learn(@Param('tenant') tenant: string, @Body() ticket: WorkedTicketDto) {
    return this.desk.learn(tenant, ticket);
  }

  @Post('procedures/:id/runs')
  recordRun(@Param('tenant') tenant: string, @Param('id') id: string, @Body() ticket: TicketDto) {
    return this.desk.recordRun(tenant, id, ticket);
  }

  @Post('runs/:id/feedback')
  @HttpCode(HttpStatus.NO_CONTENT)
  recordFeedback(
    @Param('tenant') tenant: string,
    @Param('id') id: string,
    @Body() feedback: FeedbackDto,
  ) {
    return this.desk.recordFeedback(tenant, id, feedback);
  }

  @Delete('customers/:id')
  forgetCustomer(@Param('tenant') tenant: string, @Param('id') id: string) {
    return this.desk.forgetCustomer(tenant, id);
  }
}
