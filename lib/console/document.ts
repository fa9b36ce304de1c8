import { createHash } from 'node:crypto';
import { SCRIPT, STYLE } from './page.generated.js';

const hashOf = (source: string) =>
  `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

const documentWith = (body: string) => `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Mnemosyne</title>
<link rel="icon" href="data:,">
<style>${STYLE}</style>
</head>
<body>
${body}
</body>
</html>`;

/** The same for every scope and user: no stored text is ever put into markup. */
export const HTML = documentWith(`<noscript>The Mnemosyne console needs JavaScript.</noscript>
<div id="app"></div>
<script type="module">${SCRIPT}</script>`);

const refusal = (title: string, advice: string) =>
  documentWith(`<main class="empty"><h1>${title}</h1><p>${advice}</p></main>`);

export const NO_SCOPE_HTML = refusal(
  'This address names no scope',
  'End it with <code>?scope=</code> and the name of a scope.',
);

export const FORBIDDEN_HTML = refusal(
  'You may not open this scope',
  'Check that the link is complete and that you are signed in, or ask for access.',
);

export const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  `script-src ${hashOf(SCRIPT)}`,
  `style-src ${hashOf(STYLE)}`,
  "connect-src 'self'",
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join('; ');
