// The studio may be served under a path, such as /tools/studio. Scripts write paths without it, and it is added here.

/**
 * The address of one of the studio's paths, as in `studioUrl("/runs")`. An address from the server needs no change.
 * @param {string} path
 */
export const studioUrl = (path) => (document.documentElement.dataset.root ?? "/") + path.slice(1);

/** The studio's whole address with no slash at the end, for code that runs elsewhere. */
export const baseUrl = () => location.origin + studioUrl("/").slice(0, -1);

/** @param {string} path */
export const openSocket = (path) => new WebSocket(baseUrl().replace("http", "ws") + path);
