import { computed } from "@preact/signals";
import { startOfDay, today } from "../device/environment";
import { language, t } from ".";

const DAY_MS = 24 * 60 * 60 * 1000;

const formats = computed(() => {
  // The browser's own variant, such as en-GB, knows the order of day and month and the kind of clock.
  const locale = navigator.languages.find((tag) => tag.startsWith(language.value)) ?? language.value;
  const format = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat(locale, options).format;
  return {
    time: format({ timeStyle: "short" }),
    weekday: format({ weekday: "short" }),
    shortDay: format({ day: "numeric", month: "short" }),
    shortDate: format({ dateStyle: "short" }),
    day: format({ weekday: "long", day: "numeric", month: "long" }),
    date: format({ dateStyle: "long" }),
    moment: format({ dateStyle: "medium", timeStyle: "short" }),
  };
});

export const formatTime = (time: number) => formats.value.time(time);
export const formatMoment = (time: number) => formats.value.moment(time);

/** For the divider between a chat's days. */
export function formatDay(time: number): string {
  if (daysAgo(time) === 0) return t().chat.today;
  if (daysAgo(time) === 1) return t().chat.yesterday;
  return thisYear(time) ? formats.value.day(time) : formats.value.date(time);
}

/** As short as its age allows, for the list of chats. */
export function formatBriefly(time: number): string {
  if (daysAgo(time) <= 0) return formatTime(time);
  if (daysAgo(time) < 7) return formats.value.weekday(time);
  return thisYear(time) ? formats.value.shortDay(time) : formats.value.shortDate(time);
}

/** Rounded, since a day on which the clocks change is not 24 hours long. */
const daysAgo = (time: number) => Math.round((today.value - startOfDay(time)) / DAY_MS);
const thisYear = (time: number) => new Date(time).getFullYear() === new Date(today.value).getFullYear();
