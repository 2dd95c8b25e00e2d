/** Keeps the keyboard's focus where keys do something. */
import { tick } from 'svelte';

/** To the page's list if it has one, and else to the page, which the keys then scroll. */
export function focusPage(): void {
  const home = document.querySelector<HTMLElement>('[data-takes-focus]');
  (home ?? document.querySelector('main'))?.focus({ preventScroll: true });
}

/** For when the control that had the focus may have gone. */
export async function catchFocus(): Promise<void> {
  await tick();
  if (document.activeElement === document.body) focusPage();
}

/** An attachment for a control that can vanish while it is in use. */
export const handsFocusOn = (): (() => void) => () => void catchFocus();
