// Numbers as the page shows them.

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : nouns}`;
}

export function formatBytes(bytes: number): string {
  const units = ["B", "kB", "MB", "GB"];
  let size = bytes;
  while (size >= 999.5 && units.length > 1) {
    size /= 1000;
    units.shift();
  }
  return `${size.toLocaleString("en", { maximumSignificantDigits: 3 })} ${units[0] ?? ""}`;
}

export function formatDuration(milliseconds: number): string {
  return milliseconds < 1000 ? `${milliseconds.toFixed()}\u00a0ms` : `${(milliseconds / 1000).toFixed(1)}\u00a0s`;
}

export function formatChange(before: number, after: number): string {
  if (before === after) return "";
  if (before === 0) return "new";
  const percent = (Math.abs(after - before) / before) * 100;
  const sign = after < before ? "−" : "+";
  if (percent < 0.5) return "≈ 0%";
  // Rounding must not say that everything is gone while something is left.
  return `${sign}${(after > 0 && after < before ? Math.min(percent, 99) : percent).toFixed()}%`;
}

/** A number or an expression, in short: `1.2G`, or `170M·batch·seq`. */
export function formatFlops(count: number | string): string {
  const short = (digits: string) =>
    Number(digits).toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
  const expression = String(count).replace(/\b\d{5,}\b/g, (digits) => short(digits).replace("B", "G"));
  return expression.replaceAll(" * ", "·").replace(/(?<=·)(\w+)·\1\b/g, "$1²");
}
