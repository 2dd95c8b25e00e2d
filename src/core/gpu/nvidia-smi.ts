/** A card's sensors from nvidia-smi, for a machine that has nothing of ours. */
import { plainText } from '../log/text.ts';
import { silentCard, throttlesOf, type GpuUser, type Sensors } from './sensors.ts';
import { IDENTITY_QUESTION, parseIdentities, UNIDENTIFIED } from './users.ts';

// The name is last, since it may hold a comma.
const FIELDS =
  'uuid,utilization.gpu,memory.used,memory.total,temperature.gpu,power.draw,enforced.power.limit,clocks.sm,clocks.max.sm,clocks_throttle_reasons.active,name';

export const CARD_QUERY = [`--query-gpu=${FIELDS}`, '--format=csv,noheader,nounits'];

// One card that is off the bus can fail the whole question, so then each is asked alone.
export const SENSORS_QUESTION = `ask() { nvidia-smi "$@" ${CARD_QUERY.join(' ')} 2>&1; }
ask || { index=0; for card in /proc/driver/nvidia/gpus/*; do ask -i $index; index=$((index + 1)); done; }
apps=$(nvidia-smi --query-compute-apps=pid,gpu_uuid,used_memory --format=csv,noheader,nounits) || exit
printf 'users\\n%s\\n' "$apps"
pids=$(printf '%s\\n' "$apps" | sed -n 's/^\\([0-9][0-9]*\\),.*/\\1/p')
${IDENTITY_QUESTION}`;

function usersOf(uuid: string, text: string): GpuUser[] | null {
  if (!/^users$/m.test(text)) return null;
  const identities = parseIdentities(text);
  return [...text.matchAll(/^(\d+), (GPU-\S+), (\d*)/gm)]
    .filter(([, , card]) => card === uuid)
    .map(([, pid, , mebibytes]) => ({
      pid: Number(pid),
      memoryBytes: mebibytes ? Number(mebibytes) * 2 ** 20 : null,
      ...(identities.get(Number(pid)) ?? UNIDENTIFIED),
    }));
}

export function parseSensors(text: string): Sensors[] {
  const silent = [
    ...text.matchAll(
      /^Unable to determine the device handle for (?:GPU\d+: |GPU ?)([\dA-F]+:[\dA-F:]+\.\d)/gim,
    ),
  ];
  const cards = [...answeringCards(text), ...silent.map(([, address = '']) => silentCard(address))];
  return [...new Map(cards.map((card) => [card.uuid ?? card.name, card])).values()];
}

function answeringCards(text: string): Sensors[] {
  return text.split('\n').flatMap((line) => {
    const [uuid = '', ...cells] = line.trim().split(', ');
    if (!uuid.startsWith('GPU-') || cells.length < 10) return [];
    if (line.includes('GPU is lost'))
      return { ...silentCard(plainText(uuid, 200)), uuid: plainText(uuid, 200) };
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
      users: usersOf(uuid, text),
      problem: null,
    };
  });
}
