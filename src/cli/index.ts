/** The script's entry. A folder's helper starts from it too, and need not load the commands. */
import { HELPER_FLAG } from '../monitor/places/helper/calls.ts';

if (process.argv[2] === HELPER_FLAG && process.send) {
  (await import('../monitor/places/helper/serve.ts')).serveMonitor();
} else {
  await import('./program.ts');
}
