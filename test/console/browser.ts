import {
  type Browser,
  type BrowserContext,
  chromium,
  type Locator,
  type Page,
  type Request,
  type Route,
} from 'playwright-core';
import type { Postern } from '../system/postern';
import { program } from '../system/programs';

/** Browsers do not trust this name over plain HTTP, as they trust loopback. It leads to loopback all the same. */
export const PLAIN_HOST = 'console.test';

const OFFLINE = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  '--disable-sync',
  '--no-proxy-server',
  `--host-resolver-rules=MAP ${PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
];

export const launch = () => chromium.launch({ executablePath: program('chromium'), args: OFFLINE });

/** One tab on the console, driven by what a person sees in it. */
export class Tab {
  /** Every request that the tab or a frame in it began. */
  readonly requests: Request[] = [];
  /** Uncaught errors, pop-ups and breaches of the content security policy by the console itself. */
  readonly faults: string[] = [];

  constructor(
    readonly page: Page,
    readonly origin: string,
  ) {
    page.on('request', (request) => this.requests.push(request));
    page.on('pageerror', (error) => this.faults.push(error.message));
    page.on('dialog', (dialog) => {
      this.faults.push(`A script showed ${dialog.message()}`);
      void dialog.dismiss();
    });
    page.on('console', (message) => {
      if (/violates.*-src 'self'/.test(message.text())) this.faults.push(message.text());
    });
  }

  /** Requests to another origin. The browser lists also those that a policy kept from leaving, which do not count. */
  async strayRequests() {
    const foreign = this.requests.filter((request) => new URL(request.url()).origin !== this.origin);
    await Promise.all(foreign.map((request) => request.response()));
    return foreign.filter((request) => request.failure()?.errorText !== 'csp').map((request) => request.url());
  }

  async open(path = '') {
    await this.page.goto(`${this.origin}/console${path}`);
  }

  /** From now on, every answer comes this much later. */
  async delayAnswers(latency = 1000) {
    const session = await this.page.context().newCDPSession(this.page);
    const conditions = { latency, offline: false, downloadThroughput: -1, uploadThroughput: -1 };
    await session.send('Network.enable');
    await session.send('Network.emulateNetworkConditions', conditions);
  }

  /** Runs the page's timers as if this much time had passed. The tab must have been opened with `canSkipTime`. */
  async skip(seconds: number) {
    await this.page.clock.fastForward(seconds * 1000);
  }

  /** Lets the next call to this URL take effect, and keeps its answer from the page. Gives that call. */
  loseAnswer(url: string, method = 'POST') {
    return new Promise<Route>((resolve) => {
      let isLost = false;
      void this.page.route(url, async (route) => {
        if (isLost || route.request().method() !== method) return route.fallback();
        isLost = true;
        await route.fetch();
        resolve(route);
      });
    });
  }

  /** The requests so far whose URL has this in it. */
  requestsFor(part: string) {
    return this.requests.filter((request) => request.url().includes(part));
  }

  async signIn(key: string) {
    await this.page.getByLabel('API key').fill(key);
    await this.press('Sign in');
  }

  /** Follows a link of the navigation. */
  async go(name: string) {
    await this.page.getByRole('navigation').getByRole('link', { name, exact: true }).click();
  }

  button(name: string, within: Page | Locator = this.page) {
    return within.getByRole('button', { name, exact: true });
  }

  async press(name: string, within?: Locator) {
    await this.button(name, within).click();
  }

  get dialog() {
    return this.page.getByRole('dialog');
  }

  row(text: string) {
    return this.page.getByRole('row').filter({ hasText: text });
  }

  /** Fills in the open dialog by its labels, and presses one of its buttons. */
  async submit(verb: string, fields: Record<string, string | boolean> = {}) {
    for (const [label, value] of Object.entries(fields)) {
      const field = this.dialog.getByLabel(label, { exact: typeof value === 'string' });
      await (typeof value === 'string' ? field.fill(value) : field.setChecked(value));
    }
    // A form refuses to be saved while its event types or webhooks are loading.
    await this.button(verb, this.dialog).waitFor();
    await this.dialog.locator('.loading').first().waitFor({ state: 'detached' });
    await this.press(verb, this.dialog);
  }

  /** Picks an option of a select in the open dialog, both by their texts. */
  async choose(label: string, option: string | RegExp) {
    const select = this.dialog.getByLabel(label, { exact: true });
    await select.selectOption(await select.locator('option', { hasText: option }).first().getAttribute('value'));
  }

  /** Opens a part of the open dialog that starts closed. */
  async unfold(title: string) {
    await this.dialog.locator('summary', { hasText: title }).click();
  }

  /** Reads the secret that is shown once under this title, and closes its dialog. */
  async takeSecret(title: string) {
    const dialog = this.page.getByRole('dialog', { name: title });
    const secret = await dialog.locator('pre').innerText();
    await this.press('Done', dialog);
    return secret;
  }

  /** Waits until the text no longer shows. */
  async loses(text: string | RegExp) {
    await this.page.getByText(text).filter({ visible: true }).first().waitFor({ state: 'detached' });
  }

  async search(text: string) {
    await this.page.getByRole('search').getByRole('textbox').fill(text);
    await this.page.keyboard.press('Enter');
  }

  /** Waits until the text shows. */
  async sees(text: string | RegExp, within: Page | Locator = this.page) {
    try {
      await within.getByText(text).filter({ visible: true }).first().waitFor();
    } catch {
      throw new Error(`Did not see ${text} in:\n${await this.page.locator('body').innerText()}`);
    }
  }
}

/** Runs Chromium for as long as the test file does. Any test fails if a tab errs or reaches for another origin. */
export function useBrowser(postern: Postern) {
  let browser: Browser;
  const opened: { context: BrowserContext; tab: Tab }[] = [];
  beforeAll(async () => {
    browser = await launch();
  }, 600_000);
  afterAll(() => browser?.close());
  afterEach(async () => {
    const faults: string[] = [];
    for (const { context, tab } of opened.splice(0)) {
      faults.push(...(await tab.strayRequests()), ...tab.faults);
      await context.close();
    }
    expect(faults).toEqual([]);
  });

  return async function newTab(key?: string, path?: string, { host = '127.0.0.1', canSkipTime = false } = {}) {
    const context = await browser.newContext({ timezoneId: 'Asia/Kolkata' });
    context.setDefaultTimeout(30_000);
    const tab = new Tab(await context.newPage(), postern.urlOf('GET', '').replace('127.0.0.1', host));
    opened.push({ context, tab });
    if (canSkipTime) await context.clock.install();
    await tab.open(path);
    if (process.env.ANSWER_DELAY_MS) await tab.delayAnswers(Number(process.env.ANSWER_DELAY_MS));
    if (key) await tab.signIn(key);
    return tab;
  };
}
