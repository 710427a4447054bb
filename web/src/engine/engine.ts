// A worker that runs the package. Ending it is how work is cancelled, an endless rule included, and gives back its memory.
import { Refusal } from "../problem.js";
import type { Answer, Call, Method, Reply, Request } from "./protocol.js";
import workerUrl from "./worker.js?worker&url";

// A worker from a blob is bound by the page's content security policy, and its code may come from another origin. The
// import is dynamic because Firefox does not let a service worker answer a static one. Calls wait in the port meanwhile.
const STARTER = `onmessage = ({ data: url, ports }) =>
  import(url).then(() => dispatchEvent(new MessageEvent("connect", { ports })), (error) => reportError(error));`;
const STARTER_URL = URL.createObjectURL(new Blob([STARTER], { type: "text/javascript" }));

interface OpenCall {
  resolve(answer: unknown): void;
  reject(error: Error): void;
  onProgress?(progress: unknown): void;
}

/** Serves any number of sessions, one call after another. The worker starts with the first call. */
export class Engine {
  #running?: { worker: Worker; port: MessagePort };
  #calls: OpenCall[] = [];

  get isBusy(): boolean {
    return this.#calls.length > 0;
  }

  call<M extends Method>(call: Call<M>, onProgress?: OpenCall["onProgress"]): Promise<Answer<M>> {
    return new Promise((resolve, reject) => {
      (this.#running ??= this.#start()).port.postMessage(call satisfies Request);
      this.#calls.push({ resolve, reject, onProgress });
    });
  }

  /** Lets the worker drop what it holds for a session. */
  forget(session: number): void {
    this.#running?.port.postMessage({ close: session } satisfies Request);
  }

  /** Rejects the open calls, by default with an AbortError. The next call starts a new worker. */
  stop(reason: Error = new DOMException("The work was cancelled.", "AbortError")): void {
    this.#running?.worker.terminate();
    this.#running?.port.close();
    this.#running = undefined;
    for (const call of this.#calls.splice(0)) call.reject(reason);
  }

  #start(): { worker: Worker; port: MessagePort } {
    const worker = new Worker(STARTER_URL, { type: "module" });
    const { port1: port, port2: workersPort } = new MessageChannel();
    const isCurrent = () => worker === this.#running?.worker;
    // Replies do not take the port: Firefox may never finish reading a large composite Blob that came through one.
    worker.onmessage = ({ data }: MessageEvent<Reply>) => {
      if (isCurrent()) this.#receive(data);
    };
    worker.onerror = (event) => {
      const cause = event.message || "its worker could not be started";
      if (isCurrent()) this.stop(new Refusal({ message: "the optimizer stopped", cause, remedy: "reload the page" }));
    };
    worker.postMessage(new URL(workerUrl, import.meta.url).href, [workersPort]);
    return { worker, port };
  }

  #receive(reply: Reply): void {
    if ("progress" in reply) this.#calls[0]?.onProgress?.(reply.progress);
    else if ("answer" in reply) this.#calls.shift()?.resolve(reply.answer);
    else this.#calls.shift()?.reject(new Refusal(reply.problem));
  }
}
