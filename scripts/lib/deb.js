// Makes the .deb with dpkg-deb, since electron-builder's own way downloads fpm.
import {
  chmodSync,
  cpSync,
  mkdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { glibcVersion } from './platform.js';
import { capture, MANIFEST, ROOT, run } from './shell.js';

/** Where each of our files goes. */
const FILES = {
  'usr/share/applications/warpwatch.desktop': 'build/linux/warpwatch.desktop',
  'usr/share/icons/hicolor/512x512/apps/warpwatch.png': 'build/icon.png',
  'usr/share/icons/hicolor/scalable/apps/warpwatch.svg': 'build/icon.svg',
  'usr/share/doc/warpwatch/copyright': 'LICENSE',
  'opt/Warpwatch/resources/apparmor-profile': 'build/linux/apparmor-profile',
  'DEBIAN/postinst': 'build/linux/postinst',
  'DEBIAN/postrm': 'build/linux/postrm',
};

/**
 * @param {string} app the folder that electron-builder made
 * @param {string} dist
 */
export function packageDeb(app, dist) {
  const root = join(dist, 'deb-root');
  /** @param {string} path */
  const placed = (path) => (
    mkdirSync(dirname(join(root, path)), { recursive: true }),
    join(root, path)
  );
  cpSync(app, placed('opt/Warpwatch'), { recursive: true, verbatimSymlinks: true });
  for (const [target, source] of Object.entries(FILES)) cpSync(join(ROOT, source), placed(target));
  symlinkSync('../../opt/Warpwatch/bin/warpwatch', placed('usr/bin/warpwatch'));

  const architecture = process.arch === 'x64' ? 'amd64' : process.arch;
  const fields = `Version: ${MANIFEST.version}\nArchitecture: ${architecture}\nInstalled-Size: ${parseInt(capture('du', ['-sk', root]) ?? '')}\n`;
  writeFileSync(
    placed('DEBIAN/control'),
    readFileSync(join(ROOT, 'build/linux/control'), 'utf8').replace('@GLIBC@', glibcVersion()) +
      fields,
  );
  run('chmod', ['-R', 'u+rwX,go=rX', root]); // whatever the umask
  // Chromium's sandbox falls back on this helper where user namespaces are off.
  chmodSync(placed('opt/Warpwatch/chrome-sandbox'), 0o4755);

  const deb = join(dist, `warpwatch_${MANIFEST.version}_${architecture}.deb`);
  run('dpkg-deb', ['--root-owner-group', '-Zgzip', '-z6', '--build', root, deb]);
  rmSync(root, { recursive: true });
  return deb;
}
