import { join } from 'node:path';
import { app, nativeTheme } from 'electron';
import { Monitor } from '../monitor/monitor.ts';
import { declareAppScheme, serveAppFiles } from './app-protocol.ts';
import { drawAttention } from './attention.ts';
import { createHandlers } from './handlers.ts';
import { send, serveRequests } from './ipc.ts';
import { installMenu } from './menu.ts';
import { guardQuitting } from './quitting.ts';
import { SettingsFile } from './settings-file.ts';
import { SettingsSession } from './settings-session.ts';
import { spawnUtility } from './utility-spawn.ts';
import { relayAlerts } from './webhook-session.ts';
import { createWindow, reveal } from './window.ts';

function open(): void {
  serveAppFiles(join(import.meta.dirname, '../renderer'));
  const file = new SettingsFile(join(app.getPath('userData'), 'settings.json'));
  const { theme, folders, hosts } = file.current;
  nativeTheme.themeSource = theme;
  const window = createWindow(file);
  installMenu(window);
  const monitor = new Monitor({
    folders,
    hosts,
    fold: true,
    hostSensors: true,
    lastKnown: true,
    spawn: spawnUtility,
  });
  const settings = new SettingsSession(window, monitor, file);
  serveRequests(window, createHandlers(window, monitor, settings));
  monitor.on('update', (update) => send(window, 'runs', update));
  drawAttention(window, monitor, file);
  relayAlerts(monitor, file, (message) => settings.warn(message));
  guardQuitting(window, monitor, file);
  app.on('second-instance', () => reveal(window));
  void monitor.follow().then(() => settings.pruneDaily());
}

// The window must not compete with the job for the GPU, nor freeze behind its kernel.
app.disableHardwareAcceleration();
// Windows shows notifications only for the id that the installer gave the app's shortcut.
if (process.platform === 'win32') app.setAppUserModelId('org.warpwatch.app');
declareAppScheme();
if (app.requestSingleInstanceLock()) void app.whenReady().then(open);
else app.quit();
