/** @import { Catalogue } from "./protocol.js" */

/** The build defines it. */
export const catalogue = /** @type {Catalogue} */ (/** @type {unknown} */ (process.env.CATALOGUE));
