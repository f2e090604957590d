import { effect } from "@preact/signals";
import { language } from "../strings";
import { prefersDark } from "./environment";
import { theme } from "./preferences";

/** Keeps the page's language, colours and height in step with the person's choices and the device. */
export function followAppearance(): void {
  const page = document.documentElement;

  effect(() => {
    page.lang = language.value;
  });

  effect(() => {
    const system = prefersDark.value ? "dark" : "light";
    page.dataset.theme = theme.value === "system" ? system : theme.value;
    const { backgroundColor } = getComputedStyle(document.body);
    document.querySelector("meta[name=theme-color]")?.setAttribute("content", backgroundColor);
  });

  // Safari lays its keyboard over the page and pushes the header out of sight, where others shrink the page.
  const viewport = window.visualViewport;
  viewport?.addEventListener("resize", () => {
    const covered = viewport.scale === 1 && viewport.height < page.clientHeight - 1;
    page.style.height = covered ? `${viewport.height}px` : "";
    if (covered) scrollTo(0, 0);
  });
}
