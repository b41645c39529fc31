// The WebAssembly module, behind one function. It runs in a worker, and in Node for the build.

/** @import { Answers, Job, Reply, Requests } from "./protocol.js" */

const [encoder, decoder] = [new TextEncoder(), new TextDecoder()];

/** @param {WebAssembly.Module} module */
export async function startEngine(module) {
  /** @type {(topic: string, body: Uint8Array<ArrayBuffer>) => unknown} */
  let respond = () => {};
  let answer = new Uint8Array();
  /** @type {(start: number, length: number) => Uint8Array<ArrayBuffer>} */
  const bytes = (start, length) =>
    new Uint8Array(/** @type {WebAssembly.Memory} */ (exports.memory).buffer, start >>> 0, length);
  const host = {
    /** @type {(topic: number, topicBytes: number, body: number, bodyBytes: number) => number} */
    send(topic, topicBytes, body, bodyBytes) {
      const value = respond(decoder.decode(bytes(topic, topicBytes)), bytes(body, bodyBytes));
      answer = encoder.encode(JSON.stringify(value) ?? "");
      return answer.length;
    },
    fetch_answer: (/** @type {number} */ room) => bytes(room, answer.length).set(answer),
  };
  const { exports } = await WebAssembly.instantiate(module, { host });

  /**
   * Throws if the engine has crashed, and is then of no more use.
   * @template {keyof Requests} Kind
   * @param {Kind} kind
   * @param {Requests[Kind][0]} request
   * @param {Answers} answers
   * @returns {Reply<Kind>}
   */
  return function serve(kind, request, answers = new Map()) {
    /** @type {Reply<Kind>} */
    const reply = { wanted: [] };
    let [panic, hasJustMissed] = ["", false];
    /** @param {Job} job */
    const look = (job) => {
      const found = answers.get(job.question);
      // After a failure the engine tries the preprocessor alone, and a miss is no failure yet.
      const isRetry = hasJustMissed && job.tool === "clang" && JSON.parse(job.question).arguments.includes("-E");
      if (!found && !isRetry && !reply.wanted.some((it) => it.question === job.question)) reply.wanted.push(job);
      hasJustMissed = !found;
      return found ?? (job.tool === "pass" ? [job.question, ""] : [null, "error: still compiling…"]);
    };
    respond = (topic, body) => {
      if (topic === "request") return { kind, ...request };
      if (topic === "clang" || topic === "pass") return look({ tool: topic, question: decoder.decode(body) });
      if (topic === "page" || topic === "output" || topic === "pixels") reply[topic] = body.slice();
      else if (topic === "panic") panic = decoder.decode(body);
      else {
        const value = JSON.parse(decoder.decode(body));
        Object.assign(reply, "error" in value ? value : { value });
      }
    };
    try {
      /** @type {() => void} */ (exports.trilane_serve)();
    } catch (error) {
      throw new Error(panic || String(error));
    }
    return reply;
  };
}
