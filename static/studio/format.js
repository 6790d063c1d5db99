// Money and durations read the same here as through the template filters in studio/templatetags/studio.py.

/** By decimal places. Each is made when it is first needed, which takes far longer than using it.
 * @type {Intl.NumberFormat[]} */
const amountFormats = [];

/**
 * Dollars to the cent, and small amounts to two significant digits. An unknown cost is never shown as $0.
 * @param {number | null | undefined} amount
 */
export function usd(amount) {
  if (amount === null || amount === undefined) return "unpriced";
  if (amount === 0) return "$0";
  const places = Math.min(20, Math.max(2, 1 - Math.floor(Math.log10(Math.abs(amount)))));
  amountFormats[places] ??= new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: places });
  return `$${amountFormats[places].format(amount)}`;
}

/**
 * Euros, rounded as dollars are. Only an imported run trace has them.
 * @param {number} amount
 */
export const eur = (amount) => usd(amount).replace("$", "€");

/**
 * 310 ms, 6.4 s, 12 s, 3 min 20 s, 2 h 5 min.
 * @param {number | null | undefined} milliseconds
 */
export function duration(milliseconds) {
  if (milliseconds === null || milliseconds === undefined) return "–";
  if (milliseconds < 999.5) return `${milliseconds.toFixed(0)} ms`;
  if (milliseconds < 9950) return `${(milliseconds / 1000).toFixed(1)} s`;
  const seconds = Math.round(milliseconds / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return minutes ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
  return `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @type {Intl.DateTimeFormat | undefined} */
let thisYear;
/** @type {Intl.DateTimeFormat | undefined} */
let otherYears;

/**
 * A date and time in the viewer's zone.
 * @param {Date} date
 */
export function dateTime(date) {
  thisYear ??= new Intl.DateTimeFormat(undefined, {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
  otherYears ??= new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
  return (date.getFullYear() === new Date().getFullYear() ? thisYear : otherYears).format(date);
}

/**
 * What follows "Completed" for a run that was not clean. Where there are warnings, they cover the failed calls.
 * @param {number} warnings @param {number} failedCalls
 */
export function caveat(warnings, failedCalls) {
  const count = warnings || failedCalls;
  if (!count) return "";
  return `with ${count.toLocaleString("en-US")} ${warnings ? "warning" : "failed call"}${count === 1 ? "" : "s"}`;
}
