/** Progress in the terminal's tab, by OSC 9;4. Older kitty and iTerm2 take that for a notification. */
import type { Snapshot } from '../../core/snapshot/snapshot.ts';

const isAtLeast = (version: string | undefined, least: string): boolean =>
  !!version && version.localeCompare(least, 'en', { numeric: true }) >= 0;

/** Inside tmux or screen, the variables may be those of another terminal. */
export function hasTabProgress(env: NodeJS.ProcessEnv): boolean {
  if (env.TMUX || env.STY || /^(screen|tmux|xterm-kitty)/.test(env.TERM ?? '')) return false;
  if (env.TERM_PROGRAM === 'iTerm.app') return isAtLeast(env.TERM_PROGRAM_VERSION, '3.6.6');
  if (env.TERM_PROGRAM === 'ghostty') return isAtLeast(env.TERM_PROGRAM_VERSION, '1.2');
  return !!env.WT_SESSION || env.ConEmuANSI === 'ON' || isAtLeast(env.VTE_VERSION, '7900');
}

export const NO_TAB_PROGRESS = '\x1b]9;4;0\x1b\\';

export const tabProgressOf = ({ percent, stall }: Snapshot): string =>
  percent === null ? NO_TAB_PROGRESS : `\x1b]9;4;${stall ? 4 : 1};${percent}\x1b\\`;
