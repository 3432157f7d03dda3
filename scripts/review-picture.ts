// Remakes docs/images/review.png: the real comment for a branch, against a real API server, styled as on GitHub.
// Usage: npm run review-picture
import { mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { chromium as playwright } from 'playwright-core';
import { BRANCH, shop } from '../test/live/review/shop';
import { ControlPlane } from '../test/support/control-plane';
import { startControllers } from '../test/support/controllers';
import { branched, change, commit } from '../test/support/git';
import { applylens, ROOT } from '../test/support/run';
import { chromium, kustomize, pathWith } from './programs';

const load = createRequire(__filename);
const markdown = load('markdown-it') as (options: object) => {
  render(text: string): string;
  utils: { escapeHtml(text: string): string };
};

const FRAME = `
  main { width: 860px; margin: 8px; border: 1px solid #d1d9e0; border-radius: 6px; overflow: hidden; }
  header { padding: 8px 16px; background: #f6f8fa; border-bottom: 1px solid #d1d9e0; color: #59636e; font: 14px sans-serif; }
  main .markdown-body { padding: 16px; font-size: 14px; }`;
const CLASSES: Record<string, string> = { '+': 'pl-mi1', '-': 'pl-md' };

async function commentFrom(plane: ControlPlane): Promise<string> {
  const [cwd, data] = [join(plane.dir, 'shop'), join(plane.dir, 'volume')];
  const { files, volume } = shop(data);
  mkdirSync(data);
  change(cwd, files);
  branched(cwd);
  await plane.must(['create', '-f', '-'], volume);
  await plane.must(['apply', '-k', join(cwd, 'prod')]);
  await plane.must(['wait', '-n', 'wiki', 'pvc/wiki-data', '--for=jsonpath={.status.phase}=Bound', '--timeout=120s']);
  await plane.must(['config', 'rename-context', 'reader', 'prod', '--kubeconfig', plane.readerKubeconfig]);
  commit(cwd, BRANCH(files));
  const env = { ...plane.env, KUBECONFIG: plane.readerKubeconfig, PATH: pathWith(kustomize()) };
  const { status, stdout, stderr } = await applylens(['preview', '--base', 'main', '-o', 'markdown'], { cwd, env });
  if (status !== 1) throw new Error(`The review gave status ${status}: ${stderr}`);
  return stdout;
}

async function draw(comment: string): Promise<void> {
  const highlight = (code: string): string =>
    code.replace(
      /.+/g,
      (line) => `<span class="${CLASSES[line.charAt(0)] ?? ''}">${parser.utils.escapeHtml(line)}</span>`,
    );
  const parser = markdown({ html: true, breaks: true, highlight });
  const style = readFileSync(load.resolve('github-markdown-css/github-markdown-light.css'), 'utf8');
  const browser = await playwright.launch({ executablePath: chromium() });
  try {
    const page = await browser.newPage({ deviceScaleFactor: 1.25, offline: true });
    await page.setContent(`<style>${style}${FRAME}</style><main><header><b>github-actions</b> commented</header>
      <article class="markdown-body">${parser.render(comment)}</article></main>`);
    await page.locator('summary', { hasText: 'shop/web' }).click();
    await page.locator('main').screenshot({ path: join(ROOT, 'docs', 'images', 'review.png') });
  } finally {
    await browser.close();
  }
}

async function main(): Promise<void> {
  const plane = await ControlPlane.start();
  const stopControllers = startControllers(plane, ['persistentvolume-binder']);
  try {
    const comment = await commentFrom(plane);
    console.log(comment);
    await draw(comment);
  } finally {
    await stopControllers();
    await plane.stop();
  }
}

void main();
