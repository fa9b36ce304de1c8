// Writes a log for `learn` and `backtest`: node langfuse.mjs > log.jsonl
// It takes the last model call or LangGraph state of each session, so your agent must send its whole
// history with each call. Set the three variables below, and choose `fromStartTime`.
// https://langfuse.com/docs/api-and-data-platform/features/public-api#v2
const { LANGFUSE_BASE_URL, LANGFUSE_PUBLIC_KEY, LANGFUSE_SECRET_KEY } = process.env;
const headers = { authorization: `Basic ${btoa(`${LANGFUSE_PUBLIC_KEY}:${LANGFUSE_SECRET_KEY}`)}` };
const url = new URL('/api/public/v2/observations?fields=core,basic,io', LANGFUSE_BASE_URL);
url.searchParams.set('fromStartTime', '2026-03-01T00:00:00Z');

function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const latest = new Map();
do {
  const response = await fetch(url, { headers });
  if (!response.ok) throw new Error(await response.text());
  const { data, meta } = await response.json();
  for (const { type, sessionId, traceId, userId, endTime, ...row } of data) {
    const [input, output] = [parse(row.input), parse(row.output)];
    const isState = !row.parentObservationId && output?.messages;
    const isCall = type === 'GENERATION' && input && output;
    const key = sessionId || traceId;
    if (!(isState || isCall) || latest.get(key)?.endedAt > endTime) continue;
    const answer = typeof output === 'string' ? { role: 'assistant', content: output } : output;
    const messages = isState || [input.messages ?? input, answer.output ?? answer].flat();
    latest.set(key, { messages, tools: input?.tools, subjectId: userId || null, endedAt: endTime });
  }
  url.searchParams.set('cursor', meta.cursor ?? '');
} while (url.searchParams.get('cursor'));
for (const conversation of latest.values()) console.log(JSON.stringify(conversation));
