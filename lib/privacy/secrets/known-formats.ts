import type { Span } from './span.js';

/** Where a pattern has a group, only that group is the secret. Each must take linear time. */
const FORMATS = [
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[^]*?(?:-----END [A-Z ]{0,40}-----|$)/,
  /(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*/, // JSON Web Token

  // HTTP
  /:\/\/[^\s:/]*:([^\s/]+)@/,
  /\s(?:-u|--user) ["']?[\w.@-]{1,64}:([^\s"']+)/,
  /\bBearer\s+([\w.~+/=-]{20,})/i,
  /authorization\W{1,8}Basic\s+((?:[\w+/=]{4})+)(?![\w+/=])/i,
  /authorization\W{1,8}(?:Basic|Bearer|Token|ApiKey)\s+((?![a-z]{1,11}(?![\w~+/=-]))[\w.~+/=-]+)/i,
  /\bcookie["']?:\s{0,8}["']?([\w.-]{1,64}=\S+(?:(?<=;) \S+)*)/i,

  // Keys that their issuers mark with a prefix
  /\b(?:AKIA|ASIA)[0-9A-Z]{16}\b/, // AWS
  /\b(?:AIza|ya29\.|GOCSPX-)[\w-]{28,}/, // Google
  /\b(?:sk-|xai-|gsk_|hf_)(?=[\w-]{0,64}[\dA-Z])[\w-]{20,}/, // Model providers
  /\b(?:[spr]k_(?:live|test)|whsec|tok|card|pm|src)_[0-9a-zA-Z]{24,}/, // Stripe
  /\b(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}/, // GitHub, GitLab
  /\b(?:npm_[0-9a-zA-Z]{36}|pypi-[\w-]{100,})/,
  /\b(?:xox[abeprs]|xapp)-[0-9a-zA-Z-]{10,}/, // Slack
  /https:\/\/hooks\.slack\.com\/services\/[\w/]+/,
  /\b(?:SK|key-|shp(?:at|ca|pa|ss)_)[0-9a-z]{32}\b/, // Twilio, Mailgun, Shopify
  /\bSG\.[\w-]{22}\.[\w-]{43}/, // SendGrid
  /\baws\b.{0,60}?(?<![\w/+])([0-9a-z/+]{40})(?![\w/+])/i,
].map(({ source, flags }) => new RegExp(source, `${flags}dg`));

/** Finds the credentials that their form gives away. */
export function findKnownFormats(text: string): Span[] {
  return FORMATS.flatMap((format) =>
    Array.from(text.matchAll(format), ({ indices }) => indices![1] ?? indices![0]!),
  );
}
