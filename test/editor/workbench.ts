import type { Locator, Page } from 'playwright-core';

const BRIEFLY = { timeout: 5000 };

/** One VS Code window, used through the keyboard and the mouse. */
export class Workbench {
  constructor(readonly page: Page) {}

  get status(): Locator {
    return this.page.locator('[id="applylens.applylens.status"]');
  }

  get hoverText(): Locator {
    return this.page.locator('.monaco-editor .monaco-hover:visible');
  }

  /** Runs a command from the palette. */
  async command(title: string): Promise<void> {
    await this.quickOpen(`>${title}`, title);
  }

  /** Opens a file of the workspace, and waits until it has the focus. */
  async openFile(path: string): Promise<Locator> {
    await this.quickOpen(path, path.replace(/.*\//, ''));
    await this.page.locator(`.monaco-editor.focused[data-uri$="/${path}"]`).waitFor();
    return this.editor(path);
  }

  editor(path: string): Locator {
    return this.page.locator(`.monaco-editor[data-uri$="/${path}"]`);
  }

  /** One side of the preview, or the ownership view. */
  view(name: 'live.yaml' | 'predicted.yaml' | 'owners'): Locator {
    return this.page.locator(`.monaco-editor[data-uri^="applylens-"][data-uri*="${name}"]`).first();
  }

  /** Clicks the row of the open picker whose label is exactly this. */
  async pick(label: string): Promise<void> {
    const name = this.page.locator('.label-name').getByText(label, { exact: true });
    await this.page.locator('.quick-input-list .monaco-list-row:visible', { has: name }).first().click();
  }

  /** Follows the entries of an open context menu. By keyboard, because a new menu ignores clicks for a moment. */
  async menu(...entries: string[]): Promise<void> {
    for (const name of entries) {
      await this.page.getByRole('menuitem', { name, exact: true }).hover();
      await this.press('Enter');
    }
  }

  /** Typing would indent each line again. */
  async paste(text: string): Promise<void> {
    await this.page.evaluate(`navigator.clipboard.writeText(${JSON.stringify(text)})`);
    await this.press('Control+v');
  }

  /** Answers the input box that has this title. */
  async answer(title: string, text: string): Promise<void> {
    await this.page.locator('.quick-input-title', { hasText: title }).waitFor();
    await this.page.locator('.quick-input-box input').fill(text);
    await this.page.keyboard.press('Enter');
  }

  /** Puts the cursor on a word. */
  async click(editor: Locator, word: string | RegExp): Promise<void> {
    await wordIn(editor, word).click();
    // A resting pointer would open a hover over the next target.
    await this.page.mouse.move(0, 0);
  }

  /** Replaces the line that holds a word, keeping its indentation. */
  async retype(editor: Locator, word: string, text: string): Promise<void> {
    await this.click(editor, word);
    await this.press('End', 'Shift+Home');
    await this.page.keyboard.insertText(text);
  }

  /** Points at a word until its hover opens, and again if a code lens arrives and moves the line. */
  async hover(editor: Locator, word: string): Promise<Locator> {
    const target = wordIn(editor, word);
    const top = async () => (await target.boundingBox())?.y;
    await persevere(async () => {
      await this.page.mouse.move(0, 0);
      const before = await top();
      // Forced, or Playwright would scroll the editor away from a hover that is still closing.
      await target.hover({ force: true });
      await this.hoverText.waitFor(BRIEFLY);
      if ((await top()) !== before) throw new Error(`${word} moved from under the pointer.`);
    });
    return this.hoverText;
  }

  /** Opens the light bulb at the cursor, and returns its rows. */
  async lightBulb(editor: Locator): Promise<Locator> {
    const bulb = editor.locator('.lightBulbWidget:visible, [class*="codicon-gutter-lightbulb"]').first();
    const rows = this.page.locator('.action-widget .monaco-list-row.action');
    await persevere(async () => {
      // An editor that lost the focus draws its bulb again only when the cursor moves.
      await this.press('ArrowLeft', 'ArrowRight');
      await bulb.waitFor(BRIEFLY);
      // The editor's own question about the new position can cancel this one.
      await this.press('Control+.');
      await rows.first().waitFor(BRIEFLY);
    });
    return rows;
  }

  /** By keyboard, because an overlay takes the first click. */
  async fix(editor: Locator, title: RegExp, meanwhile?: () => void): Promise<void> {
    const rows = await this.lightBulb(editor);
    const titles = await rows.allInnerTexts();
    const index = titles.findIndex((text) => title.test(text));
    if (index < 0) throw new Error(`No fix matches ${String(title)}: ${titles.join('; ')}`);
    meanwhile?.();
    await this.press(...Array<string>(index).fill('ArrowDown'), 'Enter');
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator('.notification-toast', { hasText: text });
  }

  /** Leaves the window as it was when it opened. Unsaved edits are dropped. */
  async tidy(): Promise<void> {
    await this.press('Escape');
    const tabs = this.page.locator('.tab');
    while ((await this.page.locator('.tab.dirty').count()) > 0) {
      const before = await tabs.count();
      await this.page.locator('.tab.dirty').first().click();
      await this.command('View: Revert and Close Editor');
      await tabs.nth(before - 1).waitFor({ state: 'detached' });
    }
    await this.command('View: Close All Editor Groups');
    await tabs.first().waitFor({ state: 'detached' });
  }

  /** By the command, which saves the window's state first. The browser's own reload may not. */
  async reload(): Promise<void> {
    const loaded = this.page.waitForEvent('load');
    await this.command('Developer: Reload Window');
    await loaded;
    await this.page.locator('.statusbar-item').first().waitFor();
  }

  async close(): Promise<void> {
    await this.page.context().close();
  }

  /** A window that is still starting drops keys, and lists an extension's commands late. An editor that opens closes the list. */
  private async quickOpen(text: string, label: string): Promise<void> {
    const input = this.page.locator('.quick-input-box input');
    const name = this.page.locator('.label-name').getByText(label, { exact: true });
    const row = this.page.locator('.quick-input-list .monaco-list-row:visible', { has: name }).first();
    await persevere(async (again) => {
      if (again) await this.press('Escape');
      await this.press('F1');
      await input.fill(text, BRIEFLY);
      await row.click(BRIEFLY);
    });
  }
}

/** The lines in sight, from top to bottom. The editor draws spaces as U+00A0, and lines in any order. */
export async function textOf(editor: Locator): Promise<string> {
  const lines = await editor
    .locator('.lines-content > .view-lines > .view-line')
    .evaluateAll((elements: Drawn[]) =>
      elements.map(({ style, textContent }) => ({ top: parseFloat(style.top), text: textContent })),
    );
  const sorted = lines.sort((a, b) => a.top - b.top).map(({ text }) => text);
  return sorted.join('\n').replaceAll('\u00a0', ' ');
}

/** The lines that have an underline of this severity, trimmed. */
export async function underlined(editor: Locator, severity: 'error' | 'warning' | 'info'): Promise<string[]> {
  const marks = editor.locator(`.view-overlays > div:has(.squiggly-${severity})`);
  const tops = await marks.evaluateAll((elements: Drawn[]) => elements.map(({ style }) => style.top));
  const lines = await editor
    .locator('.view-line')
    .evaluateAll((elements: Drawn[]) =>
      elements.map(({ style, textContent }) => ({ top: style.top, text: textContent })),
    );
  return lines.filter(({ top }) => tops.includes(top)).map(({ text }) => text.replaceAll('\u00a0', ' ').trim());
}

/** The text that decorations add before or after a line, with its colour. It exists only in CSS. */
export function decorations(editor: Locator, word: string, side: 'before' | 'after') {
  const spans = editor.locator('.view-line', { hasText: word }).first().locator('span');
  return spans.evaluateAll((elements: Drawn[], pseudo) => {
    const styles = elements.map((element) => element.ownerDocument.defaultView.getComputedStyle(element, pseudo));
    return styles.filter(({ content }) => content !== 'none').map(({ content, color }) => ({ content, color }));
  }, `::${side}`);
}

/** The colour in which the first piece of text that begins like this is drawn. */
export function colourOfText(editor: Locator, text: string): Promise<string> {
  const piece = editor.locator('.view-line span span', { hasText: new RegExp(`^${text.replaceAll(' ', '\\s')}`) });
  return piece.first().evaluate((element: Drawn) => element.ownerDocument.defaultView.getComputedStyle(element).color);
}

/** Repeats a gesture that the window can miss, as a person would. */
export async function persevere(gesture: (again: boolean) => Promise<void>): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await gesture(attempt > 1);
    } catch (error) {
      if (attempt === 10) throw error;
    }
  }
}

function wordIn(editor: Locator, word: string | RegExp): Locator {
  return editor.locator('.view-line').getByText(word).first();
}

/** As much of a browser's element as is used here. The project is compiled without the DOM's types. */
interface Drawn {
  style: { top: string };
  textContent: string;
  ownerDocument: {
    defaultView: { getComputedStyle(element: Drawn, pseudo?: string): { content: string; color: string } };
  };
}
