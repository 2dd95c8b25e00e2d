/** What protocol/look.sh leaves: sections that each begin with "@@", and hold a tool's own words. */
import { maskedText } from '../log/text.ts';

export interface Section {
  name: string;
  /** The rest of its first line. */
  heading: string;
  lines: string[];
}

export const PARTS_HEADING = '@@ parts ';

/** A line of source may be indented with tabs, of which plain text would leave one space. */
const withSpaces = (indent: string): string => indent.replaceAll('\t', '    ');

/** The schema masks and cuts the strings in a parts line. Doing so to the whole would break its JSON. */
export const readableLine = (line: string): string =>
  line.startsWith(PARTS_HEADING) ? line : maskedText(line.replace(/^ \t+/, withSpaces), 1000);

export function sectionsOf(transcript: string): Section[] {
  const sections: Section[] = [];
  for (const line of transcript.split('\n').map(readableLine)) {
    const [, name, heading = ''] = /^@@ (\S+) ?(.*)$/s.exec(line) ?? [];
    if (name) sections.push({ name, heading: heading.trim(), lines: [] });
    else sections.at(-1)?.lines.push(line);
  }
  return sections;
}

/** Each piece begins with a line that `isFirst`. What comes before the first is left out. */
export function piecesOf<T>(items: T[], isFirst: (item: T) => boolean): [T, ...T[]][] {
  const pieces: [T, ...T[]][] = [];
  for (const item of items) {
    if (isFirst(item)) pieces.push([item]);
    else pieces.at(-1)?.push(item);
  }
  return pieces;
}

export const named = (sections: Section[], name: string): Section[] =>
  sections.filter((section) => section.name === name);

export const linesIn = (sections: Section[], name: string): string[] =>
  named(sections, name).flatMap(({ lines }) => lines);
