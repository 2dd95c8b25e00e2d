import { messageOf } from '../../core/log/text.ts';

/** Why the user's last action failed. */
export const alert = $state<{ message: string | null }>({ message: null });

/** Gives undefined, and shows the reason, if the action fails. */
export async function attempt<T>(action: Promise<T>): Promise<T | undefined> {
  alert.message = null;
  try {
    return await action;
  } catch (error) {
    alert.message = messageOf(error);
    return undefined;
  }
}
