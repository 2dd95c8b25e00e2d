import { quoted, type RemoteShell } from './shell.ts';

const PROFILE_MS = 5000;
/** `env` is a program, so it serves for any shell. */
const QUESTION = `"\${SHELL:-sh}" -l -c env | grep -E '^(WARPWATCH_DIR|XDG_STATE_HOME|SLURM_CONF|PATH)='`;

/** ssh runs a command without the login profile, where a site often sets the folder of logs and Slurm's path. */
export async function takeFromLoginProfile(shell: RemoteShell): Promise<void> {
  const answer = (await shell.ask(QUESTION, PROFILE_MS)) ?? '';
  const settings = [...answer.matchAll(/^(\w+)=(.+)$/gm)].map(([, name, value = '']) =>
    name === 'PATH'
      ? `PATH=$PATH:${quoted(value)}`
      : `[ "$${name}" ] || export ${name}=${quoted(value)}`,
  );
  if (settings.length > 0) await shell.run(settings.join('\n'));
}
