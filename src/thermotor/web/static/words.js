// The daemon's values in plain words.

export const sentence = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
export const clock = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const reading = (value, unit) => `${value.toFixed(1)}\u00a0${unit === "celsius" ? "°C" : unit === "kelvin" ? "K" : "levels"}`;

// No forest is ever certain, so rounding must not say that it is.
export const percent = (ratio) => (ratio > 0.995 ? "over 99 %" : `${Math.round(100 * ratio)} %`);

export const LEVELS = { critical: "▲ Critical", warning: "◆ Warning", none: "Notice" };

export const verdict = (diagnosis) => (diagnosis.reason ? "Condition unknown" : diagnosis.title);

export const verdictDetail = ({ reason, title, confidence }) =>
  reason ? title : confidence === null ? "By comparison with its baseline" : `Confidence ${percent(confidence)}`;

export const thermalState = ({ thermal_state }) => (thermal_state === "unknown" ? "Not known yet" : sentence(thermal_state));

export function learning({ learning_progress_ratio: ratio, baseline_loads: runs, problem }) {
  if (problem === "baseline_unusable") return "Cannot be used";
  const progress = ratio === 1 ? "Learned" : ratio ? `${Math.floor(100 * ratio)} % learned` : "Waiting for a warm motor";
  return runs ? `${progress}, commissioned ${runs > 1 ? `${runs} times` : "once"}` : progress;
}

export function excess(value, unit) {
  const rounded = Math.round(10 * value) / 10 || 0;
  return (rounded > 0 ? "+" : "") + reading(rounded, unit === "celsius" ? "kelvin" : unit);
}

export function forecast({ kelvin_per_day, critical_earliest, critical_latest }) {
  const day = (time) => new Date(time).toLocaleDateString([], { dateStyle: "medium" });
  const when = critical_earliest === critical_latest ? "now" : `between ${day(critical_earliest)} and ${day(critical_latest)}`;
  return `+${kelvin_per_day.toPrecision(2)}\u00a0K a day, critical ${when}`;
}

export function cameraOffset({ camera_offset: { right_ratio, down_ratio, degrees, zoom } }) {
  const [shift, turn, growth] = [100 * Math.hypot(right_ratio, down_ratio), degrees, 100 * (zoom - 1)].map((value) => Math.round(Math.abs(value)));
  return [shift && `shifted by ${shift} % of the picture`, turn && `turned by ${turn}°`, growth && `zoomed by ${growth} %`].filter(Boolean).join(", ");
}

export const monitorHealth = (status) =>
  status.message ?? status.storage_problem ?? { ok: "Working", maintenance_required: status.unclaimed_state }[status.health] ?? "Starting";

// The alarms that call for attention now, worst first.
export function calling({ alarms }) {
  const isCritical = (alarm) => alarm.severity === "critical";
  return alarms.alarms.filter(({ alarm }) => !Object.hasOwn(alarms.shelved_until, alarm)).sort((a, b) => isCritical(b) - isCritical(a));
}
