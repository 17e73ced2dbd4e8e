// The daemon's values in plain words.

export const sentence = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const clock = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const reading = (value, unit) => `${value.toFixed(1)}\u00a0${unit === "celsius" ? "°C" : unit === "kelvin" ? "K" : "levels"}`;

// No forest is ever certain, so rounding must not say that it is.
export const percent = (ratio) => (ratio > 0.995 ? "over 99 %" : `${Math.round(100 * ratio)} %`);

export const LEVELS = { critical: "▲ Critical", warning: "◆ Warning", none: "Notice" };

export const verdict = (diagnosis) => (diagnosis.reason ? "Condition unknown" : diagnosis.title);

export const verdictDetail = ({ reason, title, confidence }) =>
  reason ? title : confidence === null ? "As when it was commissioned" : `Confidence ${percent(confidence)}`;

export const thermalState = ({ thermal_state }) => (thermal_state === "unknown" ? "Not known yet" : sentence(thermal_state));

export const monitorHealth = (status) =>
  status.message ?? status.storage_problem ?? { ok: "Working", maintenance_required: status.unclaimed_state }[status.health] ?? "Starting";

// The alarms that call for attention now, worst first.
export function calling({ alarms }) {
  const isCritical = (alarm) => alarm.severity === "critical";
  return alarms.alarms.filter(({ alarm }) => !Object.hasOwn(alarms.shelved_until, alarm)).sort((a, b) => isCritical(b) - isCritical(a));
}
