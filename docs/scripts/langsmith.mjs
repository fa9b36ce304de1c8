// Writes a log for `learn` and `backtest`: node langsmith.mjs > log.jsonl
// It takes the last state of each thread of a LangChain or LangGraph agent. Set LANGSMITH_API_KEY, and
// fill in your project, the start time, and the metadata field that holds your user's id.
// https://docs.langchain.com/langsmith/smithdb-sdk-migration-query-runs
import { Client } from 'langsmith';

const client = new Client();
const project = await client.readProject({ projectName: 'support' });
const runs = client.runs.query({
  project_ids: [project.id],
  is_root: true,
  has_error: false,
  min_start_time: '2026-03-01T00:00:00Z',
  selects: ['ID', 'THREAD_ID', 'END_TIME', 'METADATA', 'OUTPUTS'],
});

const latest = new Map();
for await (const { id, thread_id, end_time, metadata, outputs } of runs) {
  const key = thread_id || id;
  if (!outputs?.messages || latest.get(key)?.endedAt > end_time) continue;
  latest.set(key, { messages: outputs.messages, subjectId: metadata?.user_id, endedAt: end_time });
}
for (const conversation of latest.values()) console.log(JSON.stringify(conversation));
