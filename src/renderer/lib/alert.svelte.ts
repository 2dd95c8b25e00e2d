import { messageOf } from '../../core/log/text.ts';

/** Why the user's last action failed, or what came of it. */
export const alert = $state({ message: null as string | null, failed: true });

export const tell = (message: string): void =>
  void Object.assign(alert, { message, failed: false });

/** Gives undefined, and shows the reason, if the action fails. */
export async function attempt<T>(action: Promise<T>): Promise<T | undefined> {
  alert.message = null;
  try {
    return await action;
  } catch (error) {
    Object.assign(alert, { message: messageOf(error), failed: true });
    return undefined;
  }
}
