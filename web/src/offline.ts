/** Keeps the site whose folder is `root` for use offline. Where a browser does not allow that, it works online only. */
export function registerServiceWorker(root: URL): void {
  // Pages that are served without HTTPS have no service workers.
  if (!("serviceWorker" in navigator)) return;
  navigator.serviceWorker.register(new URL("service-worker.js", root)).catch((error: unknown) => {
    console.warn("The site will not work offline:", error);
  });
}
