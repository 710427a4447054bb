// WebAssembly's JavaScript Promise Integration, which TypeScript's libraries do not declare yet.
declare namespace WebAssembly {
  /** An import that suspends the module until the promise of `callback` settles. */
  const Suspending: new (callback: () => Promise<unknown>) => object;
  /** Wraps an export, so that it may call such imports. */
  function promising<Result>(exported: () => Result): () => Promise<Result>;
}
