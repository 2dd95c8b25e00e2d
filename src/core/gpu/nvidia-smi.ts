/** A card's sensors from nvidia-smi, for a machine that has nothing of ours. */
import { plainText } from '../log/text.ts';
import { throttlesOf, type Sensors } from './sensors.ts';

// The name is last, since it may hold a comma.
const FIELDS =
  'uuid,utilization.gpu,memory.used,memory.total,temperature.gpu,power.draw,enforced.power.limit,clocks.sm,clocks.max.sm,clocks_throttle_reasons.active,name';

export const SENSORS_QUESTION = `nvidia-smi --query-gpu=${FIELDS} --format=csv,noheader,nounits`;

export function parseSensors(text: string): Sensors[] {
  return text.split('\n').flatMap((line) => {
    const [uuid = '', ...cells] = line.trim().split(', ');
    if (!uuid.startsWith('GPU-') || cells.length < 10) return [];
    // "[N/A]" and "[Not Supported]" are unknown.
    const figure = (index: number, scale = 1): number | null =>
      /^(\d+(\.\d+)?|0x[\da-f]+)$/i.test(cells[index] ?? '') ? Number(cells[index]) * scale : null;
    return {
      uuid: plainText(uuid, 200),
      name: plainText(cells.slice(9).join(', '), 200),
      utilisationPercent: figure(0),
      memoryUsedBytes: figure(1, 2 ** 20),
      memoryBytes: figure(2, 2 ** 20),
      celsius: figure(3),
      watts: figure(4),
      limitWatts: figure(5),
      clockMhz: figure(6),
      maxClockMhz: figure(7),
      throttledBy: throttlesOf(figure(8)),
    };
  });
}
