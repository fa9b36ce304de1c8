import type { Span } from './span.js';

/** Groups of digits, with the spaces, dots or dashes that people put between them. */
const DIGIT_GROUPS = /\d+(?:[\s._-]{1,8}\d+)*/g;

/** The lengths of the groups in which cards are printed, unless the number is one group. */
const PRINTED_LAYOUT = /^(?:\d+|4 4 4 [1-4]|4 4 4 4 [1-3]|4 6 [45])$/;
const MOST_PRINTED_GROUPS = 5;

/** The first digits and the lengths that card networks issue. */
const ISSUED = /^(?:3[0689]\d{12}|3[47]\d{13}|(?:[2-6]\d|8[126]|9[78])\d{14}|[46]\d{18})$/;

const CARD_LABEL = /\b(?:card|visa|mastercard|maestro|amex|cc)(?: number| no| is|\W){0,6}$/i;
const TRACKING_LABEL = /\b(?:tracking|parcel|package|shipment|waybill)\b\D*$/i;
const PHONE_OR_IBAN_START = /(?:\+|\b[A-Z]{2})$/;

interface Group {
  digits: string;
  start: number;
}

/**
 * Finds card numbers, also where an expiry date or another number stands next to one. Of 10,000
 * random numbers printed in fours, it took 5.5% with 16 digits, 11% with 20 and none with 22.
 */
export function findCardNumbers(text: string): Span[] {
  return Array.from(text.matchAll(DIGIT_GROUPS)).flatMap(({ 0: number, index }) => {
    if (number.length < 13) return [];
    const groups = Array.from(number.matchAll(/\d+/g), (group) => ({
      digits: group[0],
      start: index + group.index,
    }));
    const before = text.slice(Math.max(0, index - 40), index);
    const isLabelled = CARD_LABEL.test(before);
    const isPhoneOrIban = groups[0]!.digits.length <= 3 && PHONE_OR_IBAN_START.test(before);
    if (!isPhoneOrIban && isCard(groups, isLabelled)) return [spanOf(groups)];

    const endsInDate = text[index + number.length] === '/';
    const isOneNumber = isLongNumber(
      isPhoneOrIban ? groups.slice(1) : groups,
      isPhoneOrIban || TRACKING_LABEL.test(before),
    );
    return isOneNumber && !isLabelled && !endsInDate ? [] : cardsAmong(groups, isLabelled);
  });
}

/**
 * Tracking numbers and IBANs are printed in fours too, and one in ten of their stretches of sixteen
 * digits has a card's check digit. A card with its expiry date and code has 20 or 23 digits, and
 * several cards have a multiple of 16.
 */
function isLongNumber(groups: Group[], isExpected: boolean): boolean {
  const { length } = digitsOf(groups);
  const isInFours = /^(?:4 )+[1-4]$/.test(layoutOf(groups));
  const isLong = isExpected || (length >= 22 && length % 2 === 0);
  return isInFours && isLong && length % 16 !== 0;
}

function cardsAmong(groups: Group[], isLabelled: boolean): Span[] {
  const cards: Span[] = [];
  for (let first = 0; first < groups.length; first++) {
    if (groups[first]!.digits.length < 4) continue;
    for (let count = 1; count <= MOST_PRINTED_GROUPS; count++) {
      const part = groups.slice(first, first + count);
      if (PRINTED_LAYOUT.test(layoutOf(part)) && isCard(part, isLabelled && first === 0)) {
        cards.push(spanOf(part));
      }
    }
  }
  return cards;
}

function isCard(groups: Group[], isLabelled: boolean): boolean {
  const digits = digitsOf(groups);
  return (isLabelled ? /^\d{13,19}$/ : ISSUED).test(digits) && passesLuhnCheck(digits);
}

function passesLuhnCheck(digits: string): boolean {
  const values = [...digits].reverse().map((digit, place) => Number(digit) * (1 + (place % 2)));
  return values.reduce((sum, value) => sum + (value > 9 ? value - 9 : value), 0) % 10 === 0;
}

function digitsOf(groups: Group[]): string {
  return groups.map(({ digits }) => digits).join('');
}

function layoutOf(groups: Group[]): string {
  return groups.map(({ digits }) => digits.length).join(' ');
}

function spanOf(groups: Group[]): Span {
  const last = groups.at(-1)!;
  return [groups[0]!.start, last.start + last.digits.length];
}
