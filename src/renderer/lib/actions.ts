/** What a menu item, a key and a button may all ask for. */
import type { MenuAction } from '../../core/contracts/app-contract.ts';

const performers = new Map<MenuAction, () => void>();

export const onAction = (action: MenuAction, perform: () => void): void =>
  void performers.set(action, perform);

export const act = (action: MenuAction): void => performers.get(action)?.();
