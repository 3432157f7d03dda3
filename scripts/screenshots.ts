// Remakes the pictures in docs/images from real VS Code and a real API server.
// Usage: npm run screenshots [-- --light --out FOLDER]
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { CodeServer } from '../test/editor/code-server';
import { contested } from '../test/editor/shop';
import type { Workbench } from '../test/editor/workbench';
import { ControlPlane } from '../test/support/control-plane';
import { ROOT } from '../test/support/run';

const { values: flags } = parseArgs({
  options: { light: { type: 'boolean' }, out: { type: 'string', default: join(ROOT, 'docs', 'images') } },
});

const NARROW = { width: 900, height: 480 };
const WIDE = { width: 1400, height: 680 };
const SETTINGS = {
  'workbench.colorTheme': flags.light ? 'Light Modern' : 'Dark Modern',
  'workbench.activityBar.location': 'hidden',
  'breadcrumbs.enabled': false,
  'editor.hover.above': false,
};

async function shoot({ page }: Workbench, name: string): Promise<void> {
  if (name !== 'hover') await page.mouse.move(0, 0);
  // Colours and fades arrive with no event to wait for.
  await page.waitForTimeout(2000);
  const top = (await page.locator('.part.editor').boundingBox())?.y ?? 0;
  const { width, height } = page.viewportSize() ?? NARROW;
  const clip = { x: 0, y: top, width, height: height - top };
  await page.screenshot({ path: join(flags.out, `${name}.png`), clip });
}

async function tour(window: Workbench): Promise<void> {
  const editor = await window.openFile('web.yaml');
  await window.command('View: Toggle Primary Side Bar Visibility');
  await editor.locator('.squiggly-error').waitFor();
  await editor.locator('.codelens-decoration').waitFor();

  await window.click(editor, 'replicas');
  await window.lightBulb(editor);
  await shoot(window, 'fixes');

  // A window that is still starting can call off a hover's search for fixes, so the hover comes second.
  await window.press('Escape', 'Control+Home');
  await (await window.hover(editor, 'replicas')).getByText('Quick Fix').last().waitFor();
  await shoot(window, 'hover');

  await window.click(editor, 'replicas');
  await window.page.setViewportSize(WIDE);
  await window.command('Apply Lens: Preview Apply');
  await window.view('predicted.yaml').waitFor();
  await shoot(window, 'preview');

  await window.command('View: Close Editor');
  await window.command('Explorer: Focus on Field Ownership View');
  await window.command('Apply Lens: Show Ownership');
  await window.view('owners').waitFor();
  await window.command('Apply Lens: Toggle File Blame');
  await shoot(window, 'ownership');
}

async function main(): Promise<void> {
  const plane = await ControlPlane.start();
  let vscode: CodeServer | undefined;
  try {
    await plane.must(['config', 'rename-context', 'reader', 'prod', '--kubeconfig', plane.readerKubeconfig]);
    vscode = await CodeServer.start({ kubeconfig: plane.readerKubeconfig });
    vscode.configure(SETTINGS);
    await tour(await vscode.open(vscode.write('shop', { 'web.yaml': await contested(plane, 'web') }), NARROW));
  } finally {
    await vscode?.stop();
    await plane.stop();
  }
}

void main();
