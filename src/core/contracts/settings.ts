/** The app's settings, format 1. */
import { z } from 'zod';
import { placesSpec } from './hosts.ts';

export const THEMES = ['system', 'light', 'dark'] as const;

/** What the user chooses. */
export const preferences = placesSpec.extend({
  theme: z.enum(THEMES),
  notifications: z.boolean(),
  /** Empty for none. */
  webhook: z.string().max(2048),
  /** 0 is for ever, and null the usual rule. */
  keepDays: z.int().min(0).max(99_999).nullable(),
});

const settings = preferences.extend({
  format: z.int().positive(),
  window: z.object({
    width: z.int().positive(),
    height: z.int().positive(),
    maximized: z.boolean(),
  }),
});

export type Preferences = z.output<typeof preferences>;
export type Settings = z.output<typeof settings>;

export const DEFAULT_SETTINGS: Settings = {
  format: 1,
  theme: 'system',
  notifications: true,
  webhook: '',
  keepDays: null,
  folders: [],
  hosts: [],
  window: { width: 1120, height: 740, maximized: false },
};

/**
 * A setting that is wrong takes its default, and is named; the rest are kept, and so are any from a
 * later version. Null if the text holds no settings at all.
 */
export function parseSettings(text: string): { settings: Settings; wrong: string[] } | null {
  let saved: unknown;
  try {
    saved = JSON.parse(text.trim());
  } catch {
    return null;
  }
  if (typeof saved !== 'object' || saved === null || Array.isArray(saved)) return null;
  const read: Record<string, unknown> = { ...DEFAULT_SETTINGS, ...saved };
  const wrong: string[] = [];
  for (const [name, schema] of Object.entries(settings.shape)) {
    const { success, data } = schema.safeParse(read[name]);
    read[name] = success ? data : DEFAULT_SETTINGS[name as keyof Settings];
    if (!success) wrong.push(name);
  }
  return { settings: read as Settings, wrong };
}
