import {
  commands,
  EventEmitter,
  ThemeColor,
  ThemeIcon,
  type TreeDataProvider,
  TreeItem,
  TreeItemCollapsibleState,
  type TreeView,
  window,
} from 'vscode';
import type { ReportRow } from '../../server/src/lsp/protocol';
import { oneLine } from './plain-text';

/** A view of rows that the server has made. Its `when` is the context key `VIEW.shown`, so it appears with its rows. */
export class ReportTree implements TreeDataProvider<ReportRow> {
  private readonly changes = new EventEmitter<void>();
  readonly onDidChangeTreeData = this.changes.event;
  readonly view: TreeView<ReportRow>;
  private rows: ReportRow[] = [];

  constructor(private readonly id: string) {
    this.view = window.createTreeView(id, { treeDataProvider: this, showCollapseAll: true });
  }

  /** `reveal` also brings the view into sight. */
  async show(rows: ReportRow[], message: string, reveal = true): Promise<void> {
    this.rows = rows;
    this.view.message = oneLine(message);
    this.changes.fire();
    await commands.executeCommand('setContext', `${this.id}.shown`, true);
    if (reveal) await commands.executeCommand(`${this.id}.focus`);
  }

  getChildren(parent?: ReportRow): ReportRow[] {
    return parent ? (parent.children ?? []).map((row) => ({ ...row, key: `${parent.key}\n${row.key}` })) : this.rows;
  }

  getTreeItem(row: ReportRow): TreeItem {
    return itemOf(row);
  }

  dispose(): void {
    this.view.dispose();
    this.changes.dispose();
  }
}

export function itemOf({ key, label, description, tooltip, icon, children, open, command }: ReportRow): TreeItem {
  const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
  const item = new TreeItem(oneLine(label), children?.length ? (open ? Expanded : Collapsed) : None);
  item.id = key;
  item.description = description && oneLine(description);
  item.tooltip = tooltip && oneLine(tooltip);
  item.iconPath = icon && new ThemeIcon(icon.name, icon.colour ? new ThemeColor(icon.colour) : undefined);
  item.command = command;
  return item;
}
