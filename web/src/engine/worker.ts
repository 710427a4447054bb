// The worker's side of engine.ts.
import { problemOf } from "../problem.js";
import type { Call, Reply, Request } from "./protocol.js";
import { Workbench } from "./workbench.js";

const workbenches = new Map<number, Workbench>();

function reply(message: Reply): void {
  postMessage(message);
}

async function answer({ session, job, method, args }: Call): Promise<void> {
  const onProgress = (progress: unknown) => {
    reply({ progress });
  };
  const workbench = workbenches.get(session) ?? new Workbench(job, onProgress);
  workbenches.set(session, workbench);
  try {
    const work = workbench[method].bind(workbench) as (...given: typeof args) => Promise<unknown>;
    reply({ answer: await work(...args) });
  } catch (error) {
    reply({ problem: problemOf(error) });
  }
}

function serve(port: MessagePort): void {
  let queue = Promise.resolve();
  port.onmessage = ({ data: request }: MessageEvent<Request>) => {
    queue = queue.then(async () => {
      if ("close" in request) workbenches.delete(request.close);
      else await answer(request);
    });
  };
}

addEventListener("connect", (event) => {
  (event as MessageEvent).ports.forEach(serve);
});
