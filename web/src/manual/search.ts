// Finds sections of the manual. Loaded, with the index, when the search box first gets the focus.
import MiniSearch from "minisearch";

/** A section, as tools/manual/plugin.mjs writes it. The id is its address from the manual's folder. */
interface Passage {
  id: string;
  page: string;
  heading: string;
  text: string;
}

export interface Hit extends Omit<Passage, "text"> {
  /** Some of the text around the first match, in pieces of which every second one is a match. */
  excerpt: string[];
}

const MOST_HITS = 12;
const EXCERPT = { before: 40, length: 150 };

/** A whole page goes before its sections, and those before the many short entries of the reference. */
function weightOf(id: string): number {
  if (!id.includes("#")) return 2;
  return id.startsWith("reference/") ? 0.5 : 1;
}

function excerptOf(text: string, terms: string[]): string[] {
  // The terms hold only letters and digits.
  const pattern = new RegExp(`\\b(${terms.join("|")})\\b`, "i");
  const start = text.lastIndexOf(" ", text.search(pattern) - EXCERPT.before) + 1;
  const end = start + EXCERPT.length;
  return `${start > 0 ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`.split(pattern);
}

export async function loadSearch(url: URL): Promise<(query: string) => Hit[]> {
  const index = new MiniSearch<Passage>({
    fields: ["heading", "page", "text"],
    storeFields: ["heading", "page", "text"],
    tokenize: (text) => text.split(/[^\p{L}\p{N}]+/u),
    searchOptions: {
      boost: { heading: 4, page: 2 },
      boostDocument: weightOf,
      prefix: true,
      fuzzy: 0.15,
      combineWith: "AND",
    },
  });
  index.addAll((await (await fetch(url)).json()) as Passage[]);
  return (query) =>
    index
      .search(query)
      .slice(0, MOST_HITS)
      .map((result) => {
        const { id, page, heading, text } = result as unknown as Passage;
        return { id, page, heading, excerpt: excerptOf(text, result.terms) };
      });
}
