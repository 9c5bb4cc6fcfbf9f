import { callbacks } from "../../core/progress.ts";

declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Memory: new (pages: { initial: number }) => { buffer: ArrayBuffer };
  Instance: new (module: object, imports: object) => { exports: unknown };
};

/** A kernel's functions, with the memory that they work on. The memory holds whatever its last user left. */
export interface Workspace<Functions> {
  readonly functions: Functions;
  readonly buffer: ArrayBuffer;
}

const PAGE_BYTES = 65_536;
/** WebAssembly memory never shrinks, so a larger workspace is not kept for the next call. */
const KEPT_BYTES = 1 << 25;
/** Some engines give WebAssembly no more than 2 GB. */
const MOST_PAGES = 32_767;

/**
 * Wraps a compiled kernel, which starts on first use. Where WebAssembly is absent or refused, as under a
 * Content-Security-Policy, the plain loops of `plainTwin` serve instead.
 * @returns A function that lends a workspace of at least so many bytes, valid until its next call outside `onProgress`.
 */
export function defineKernel<Functions>(
  bytes: readonly number[],
  plainTwin: (buffer: ArrayBuffer) => Functions,
): (byteLength: number) => Workspace<Functions> {
  let module: object | false | undefined;
  const kept: Workspace<Functions>[] = [];

  function start(byteLength: number): Workspace<Functions> {
    try {
      module ??= new WebAssembly.Module(Uint8Array.from(bytes));
    } catch {
      module = false;
    }
    const pages = Math.ceil(byteLength / PAGE_BYTES);
    if (!module || pages > MOST_PAGES) {
      const buffer = new ArrayBuffer(pages * PAGE_BYTES);
      return { functions: plainTwin(buffer), buffer };
    }
    // Never grown: that detaches a buffer, after which V8 checks every access to any typed array in the process.
    const memory = new WebAssembly.Memory({ initial: pages });
    const { exports } = new WebAssembly.Instance(module, { env: { memory } });
    return { functions: exports as Functions, buffer: memory.buffer };
  }

  return (byteLength) => {
    if (byteLength > KEPT_BYTES) return start(byteLength);
    // Pages cost nothing until they are touched.
    kept[callbacks.running] ??= start(KEPT_BYTES);
    return kept[callbacks.running];
  };
}
