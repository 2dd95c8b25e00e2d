/** Makes a back end out of functions that run in the page. */
import type {
  Answer,
  Argument,
  Bridge,
  Events,
  RequestName,
} from '../../core/contracts/app-contract.ts';
import { messageOf } from '../../core/log/text.ts';

export type Answers = {
  [K in RequestName]?: (argument: Argument<K>) => Answer<K> | Promise<Answer<K>>;
};
export type Emit = <K extends keyof Events>(name: K, payload: Events[K]) => void;

export function pageBridge(answersFor: (emit: Emit) => Answers): Bridge {
  const events = new EventTarget();
  const answers = answersFor((name, detail) =>
    events.dispatchEvent(new CustomEvent(name, { detail })),
  );
  return {
    offers: Object.keys(answers) as RequestName[],
    async request(name, argument) {
      try {
        const answer = answers[name];
        return answer
          ? { value: await answer(argument) }
          : { error: 'Only the desktop app can do that.' };
      } catch (error) {
        return { error: messageOf(error) };
      }
    },
    on(name, listener) {
      const forward = (event: Event): void => listener((event as CustomEvent<never>).detail);
      events.addEventListener(name, forward);
      return () => events.removeEventListener(name, forward);
    },
  };
}
