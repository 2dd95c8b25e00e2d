import { contextBridge, ipcRenderer } from 'electron';
import { EVENT_CHANNEL, REQUEST_CHANNEL, type Bridge } from '../core/contracts/app-contract.ts';

const bridge: Bridge = {
  request: (name, argument) => ipcRenderer.invoke(REQUEST_CHANNEL, name, argument),
  on(name, listener) {
    // The event object stays here: it would hand the page all of ipcRenderer.
    const forward = (_: unknown, sent: string, payload: never): void => {
      if (sent === name) listener(payload);
    };
    ipcRenderer.on(EVENT_CHANNEL, forward as never);
    return () => ipcRenderer.off(EVENT_CHANNEL, forward as never);
  },
};

contextBridge.exposeInMainWorld('warpwatch', bridge);
