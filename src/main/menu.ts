import { app, dialog, Menu, type BrowserWindow, type MenuItemConstructorOptions } from 'electron';
import type { MenuAction } from '../core/contracts/app-contract.ts';
import { send } from './ipc.ts';

export function installMenu(window: BrowserWindow): void {
  const item = (
    label: string,
    action: MenuAction,
    accelerator: string,
  ): MenuItemConstructorOptions => ({
    id: action,
    label,
    accelerator,
    click: () => send(window, 'menu', action),
  });
  const about = (): void =>
    void dialog.showMessageBox(window, {
      message: `Warpwatch ${app.getVersion()}`,
      detail: `Live progress from inside running CUDA kernels.\nElectron ${process.versions.electron}. MIT licence.`,
    });
  const separator = { type: 'separator' } as const;
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      ...(process.platform === 'darwin' ? [{ role: 'appMenu' } as const] : []),
      {
        label: '&File',
        submenu: [
          item('Run a &command…', 'command', 'CmdOrCtrl+N'),
          item('&Open a log…', 'open', 'CmdOrCtrl+O'),
          item('Add a &host…', 'host', 'CmdOrCtrl+Shift+H'),
          separator,
          item('&Settings', 'Settings', 'CmdOrCtrl+,'),
          separator,
          { role: 'quit' },
        ],
      },
      { role: 'editMenu' },
      {
        label: '&View',
        submenu: [
          item('&Runs', 'Runs', 'CmdOrCtrl+1'),
          item('&Lab', 'Lab', 'CmdOrCtrl+2'),
          item('&Doctor', 'Doctor', 'CmdOrCtrl+3'),
          separator,
          { role: 'resetZoom' },
          { role: 'zoomIn' },
          { role: 'zoomOut' },
          { role: 'togglefullscreen' },
          separator,
          { role: 'reload' },
        ],
      },
      {
        label: '&Help',
        submenu: [item('&Keyboard', 'keys', 'F1'), { label: '&About Warpwatch', click: about }],
      },
    ]),
  );
}
