import { spawnSync } from 'node:child_process';
import { chromium, type Page } from 'playwright-core';
import type { Operation } from './subject';

declare const document: { querySelector(selector: string): unknown };

const OFFLINE = ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];

/** In a new browser with nothing cached, until the page has all these elements. Without Chromium, NaN. */
async function firstLoad(selectors: string[], open: (page: Page) => Promise<unknown>): Promise<unknown> {
  const executablePath = spawnSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).stdout.trim();
  if (!executablePath) return NaN;
  const browser = await chromium.launch({ executablePath, args: OFFLINE, handleSIGINT: false });
  try {
    const page = await browser.newPage();
    await open(page);
    // The page's own clock leaves out the driver's delays.
    const shown = (all: string[]) => all.every((selector) => document.querySelector(selector)) && performance.now();
    return await (await page.waitForFunction(shown, selectors)).jsonValue();
  } finally {
    await browser.close();
  }
}

export const CONSOLE: Operation = {
  name: "Console's first load",
  run: (rig, tenantId) =>
    firstLoad(['.charts svg', 'tbody tr'], async (page) => {
      const session = JSON.stringify({ key: rig.env.POSTERN_ADMIN_KEY, ownTenantId: tenantId });
      await page.addInitScript(`sessionStorage.setItem('postern.session', ${JSON.stringify(session)})`);
      await page.goto(rig.urlOf('GET', '/console'));
    }),
};

export const PORTAL: Operation = {
  name: "Portal's first load",
  async run(rig, tenantId) {
    const { url } = await rig.operator.actingOn(tenantId).post<{ url: string }>('/v1/portal-sessions', {});
    return firstLoad(['tbody tr'], (page) => page.goto(url));
  },
};
