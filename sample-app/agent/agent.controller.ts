import { Body, Controller, HttpCode, HttpStatus, Param, Post } from '@nestjs/common';
import { IsNotEmpty, IsString } from 'class-validator';
import { QuestionDto } from '../desk/desk.dto.js';
import { SupportAgent } from './support.agent.js';

class MessageDto extends QuestionDto {
  @IsString()
  @IsNotEmpty()
  customerId!: string;
}

/** A real app takes the tenant and the customer from the signed-in user. */
@Controller('tenants/:tenant/agent')
export class AgentController {
  constructor(private readonly agent: SupportAgent) {}

  @Post()
  @HttpCode(HttpStatus.OK)
  ask(@Param('tenant') tenant: string, @Body() { customerId, question }: MessageDto) {
    return this.agent.answer({ tenant, customerId }, question);
  }
}
