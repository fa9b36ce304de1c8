import {
  ArrayNotEmpty,
  IsArray,
  IsBoolean,
  IsNotEmpty,
  IsOptional,
  IsString,
} from 'class-validator';

export class QuestionDto {
  @IsString()
  @IsNotEmpty()
  question!: string;
}

/** A customer's question, and whether the desk solved it. */
export class TicketDto extends QuestionDto {
  @IsString()
  @IsNotEmpty()
  customerId!: string;

  @IsBoolean()
  solved!: boolean;
}

export class WorkedTicketDto extends TicketDto {
  /** The tools that were called, in order. */
  @IsArray()
  @ArrayNotEmpty()
  @IsString({ each: true })
  tools!: string[];
}

export class FeedbackDto {
  @IsBoolean()
  worked!: boolean;

  @IsOptional()
  @IsString()
  comment?: string;
}
