/**
 * One of the playground's own files, or an error that names it.
 * @param {string | URL} address
 * @param {typeof fetch} get
 */
export async function fetched(address, get = fetch) {
  const response = await get(address).catch(() => undefined);
  if (!response?.ok)
    throw new Error(`cannot load ${address}: ${response ? `status ${response.status}` : "no network"}`);
  return response;
}

/**
 * Many servers do not compress WebAssembly, so our large files are compressed already. Some servers
 * then have the browser undo that, and their first bytes tell.
 * @param {Response} response
 */
export async function unpacked(response) {
  const [peek, whole] = /** @type {ReadableStream<Uint8Array<ArrayBuffer>>} */ (response.body).tee();
  const reader = peek.getReader();
  const isPacked = (await reader.read()).value?.[0] === 0x1f;
  reader.cancel();
  const stream = isPacked ? whole.pipeThrough(new DecompressionStream("gzip")) : whole;
  return new Response(stream, { headers: { "Content-Type": "application/wasm" } });
}
