import { styleText } from 'node:util';
import type { Match } from 'nestjs-mnemosyne';

const bold = (text: string) => (process.stdout.isTTY ? styleText('bold', text) : text);

export function heading(text: string): void {
  console.log(`\n${bold(text)}`);
}

export function say(text: string): void {
  console.log(`  ${text}`);
}

export function printMatches(question: string, matches: Match[]): void {
  say(`recall("${question}")`);
  if (matches.length === 0) return say('  nothing is close enough');
  say('   score  similarity  expected success  runs won  procedure');
  for (const { reasonlet, score, evidence } of matches) {
    const columns = [
      score.total.toFixed(2).padStart(8),
      score.similarity.toFixed(2).padStart(10),
      `${Math.round(score.expectedSuccess * 100)}%`.padStart(16),
      `${evidence.successes} of ${evidence.runs}`.padStart(8),
      reasonlet.name,
    ];
    say(columns.join('  '));
  }
}
