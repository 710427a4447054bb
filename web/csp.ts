// The content security policy of every page of the site. A static host sets no headers, so it goes into a <meta> tag,
// which also binds workers that start from `blob:` URLs.
import type { Plugin } from "vite";

const POLICY = [
  "default-src 'self'",
  // Workers, and the rules that a user writes, are loaded from blobs.
  "script-src 'self' blob: 'wasm-unsafe-eval'",
  "style-src 'self' 'unsafe-inline'",
  "img-src 'self' data:",
  "object-src 'none'",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

export const contentSecurityPolicy: Plugin = {
  name: "content-security-policy",
  apply: "build",
  transformIndexHtml: () => [
    { tag: "meta", attrs: { "http-equiv": "Content-Security-Policy", content: POLICY }, injectTo: "head-prepend" },
  ],
};
