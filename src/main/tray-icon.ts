import { nativeImage, type NativeImage } from 'electron';
import { clamp } from '../core/clamp.ts';

const SIZE = 32;
const [OUTER_RADIUS, INNER_RADIUS] = [15, 9];
/** Blue, green, red. Each can be seen on a light panel and on a dark one. */
const COLOURS = { track: [150, 140, 135], moving: [255, 130, 70], trouble: [22, 155, 224] };

/** A ring that fills clockwise. Trouble also has a dot in the middle, so it is not told by colour alone. */
export function ringIcon(fraction: number, hasTrouble: boolean): NativeImage {
  const pixels = Buffer.alloc(SIZE * SIZE * 4);
  const within = (depth: number): number => clamp(depth + 0.5, 0, 1);
  for (let at = 0; at < SIZE * SIZE; at++) {
    const [x, y] = [(at % SIZE) - SIZE / 2 + 0.5, Math.floor(at / SIZE) - SIZE / 2 + 0.5];
    const radius = Math.hypot(x, y);
    const dot = hasTrouble ? within(INNER_RADIUS / 2 - radius) : 0;
    const isFilled = dot > 0 || (Math.atan2(x, -y) / (2 * Math.PI) + 1) % 1 < fraction;
    const ring = within(Math.min(OUTER_RADIUS - radius, radius - INNER_RADIUS));
    const opacity = dot + ring * (isFilled ? 1 : 0.6);
    const colour = COLOURS[isFilled ? (hasTrouble ? 'trouble' : 'moving') : 'track'];
    pixels.set(
      [...colour, 255].map((part) => part * opacity),
      at * 4,
    );
  }
  return nativeImage.createFromBitmap(pixels, { width: SIZE, height: SIZE });
}
