import { expect } from '@playwright/test';
import { launchElectron } from '../scripts/lib/launch-electron.js';
import { freshDir } from '../tests/support/logs.ts';

/** The real app, with a run folder and settings of its own. `close` fails if its console complained. */
export async function launchApp({ dir = freshDir(), profile = freshDir(), env = {} } = {}) {
  const electron = await launchElectron({ dir, profile, env });
  const page = await electron.firstWindow();
  const complaints = [];
  page.on('pageerror', (error) => complaints.push(error.stack));
  page.on('console', (message) => {
    if (['error', 'warning'].includes(message.type())) complaints.push(message.text());
  });
  // A key that is pressed before the page has mounted goes nowhere.
  await page.getByRole('navigation', { name: 'Pages' }).waitFor();
  const row = (name) => page.locator('[data-run]').filter({ hasText: name });
  return {
    electron,
    page,
    dir,
    complaints,
    row,
    percent: async (name) =>
      Number(await row(name).getByRole('progressbar').getAttribute('aria-valuenow')),

    /** The ids of the rows in view, and the headings between them. */
    listed: () =>
      page
        .locator('[data-run], [data-group]')
        .evaluateAll((rows) => rows.map((one) => one.dataset.run ?? one.textContent.trim())),
    async press(...keys) {
      for (const key of keys) await page.keyboard.press(key);
    },
    button: (name) => page.getByRole('button', { name, exact: true }),

    /** Keeps notifications from the desktop, and gives what reads them. */
    async catchNotifications() {
      await electron.evaluate(({ Notification }) => {
        globalThis.notifications = [];
        Notification.prototype.show = function () {
          globalThis.notifications.push(this);
        };
      });
      return () =>
        electron.evaluate(() =>
          globalThis.notifications.map(({ title, body }) => `${title}: ${body}`),
        );
    },

    async start(workload, seconds, device = 'cpu') {
      await page.getByLabel('Workload', { exact: true }).selectOption(workload);
      await page.getByLabel('Device', { exact: true }).selectOption(device);
      await page.getByLabel('Length in seconds').fill(String(seconds));
      await page.getByRole('button', { name: 'Start', exact: true }).click();
    },

    /** Native dialogs cannot be clicked, so this records each question and gives one answer. */
    answerDialogs: (accept) =>
      electron.evaluate(({ dialog }, response) => {
        globalThis.questions = [];
        dialog.showMessageBox = async (_, { message }) => {
          globalThis.questions.push(message);
          return { response };
        };
      }, Number(accept)),
    questions: () => electron.evaluate(() => globalThis.questions),

    answerFileDialogs: (paths) =>
      electron.evaluate(({ dialog }, { open, save }) => {
        dialog.showOpenDialog = async () => ({ filePaths: [open] });
        dialog.showSaveDialog = async () => ({ filePath: save });
      }, paths),

    resize: (width, height) =>
      electron.evaluate(
        ({ BrowserWindow }, size) => BrowserWindow.getAllWindows()[0].setContentSize(...size),
        [width, height],
      ),

    async close() {
      await this.answerDialogs(true).catch(() => undefined);
      await electron.close().catch(() => undefined);
      expect(complaints).toEqual([]);
    },
  };
}
