import { basename } from 'node:path';
import { type CancellationToken, type Connection, LSPErrorCodes, ResponseError } from 'vscode-languageserver';
import { type FileReport, InputError, type Settings } from '../analysis';
import { blameOf } from './annotations';
import type { ClusterAudit } from './audit';
import { workspaceEdit } from './code-actions';
import type { LspSession } from './documents';
import { findObject, fullTitleOf, type Identified, identified, titleOf } from './objects';
import { labelOf, ownerView } from './owners';
import { ownershipText, previewOfProblem, previewSides } from './printouts';
import type { Notifications, OwnershipView, Requests } from './protocol';
import { ChangeReview } from './review';
import { counted, fileOf, oneLine, withoutLinks, withoutMarks } from './text';

type Params<M extends keyof Requests> = Requests[M][0];
type Result<M extends keyof Requests> = Promise<Requests[M][1]>;

/** A pop-up has room for few. */
const MOST_CONFIRMED = 3;

/** Answers the `applylens/…` messages of protocol.ts. */
export function serveExtras(connection: Connection, session: LspSession): void {
  const { configurations, documents, lens, workspaceCheck } = session;
  const settingsOf = async (uri?: string): Promise<Settings> => (await configurations.of(uri)).settings;
  const on = <M extends keyof Notifications>(method: M, handle: (params: Notifications[M]) => void): void => {
    connection.onNotification(method, handle);
  };
  const answer = <M extends keyof Requests>(
    method: M,
    handle: (params: Params<M>, token: CancellationToken) => Result<M>,
  ): void => {
    connection.onRequest<unknown, unknown>(method, (params: Params<M>, token: CancellationToken) =>
      handle(params, token).catch(explain),
    );
  };

  on('applylens/userSettings', (user) => configurations.setUser(user));
  on('applylens/focus', ({ uri }) => void documents.refresh(uri));
  on('applylens/unsaved', ({ uri, text }) => documents.hold(fileOf(uri), text));
  answer('applylens/preview', (params) => preview(params, session));
  answer('applylens/ownership', (params) => ownership(params, session));
  answer('applylens/blame', async ({ uri }) => {
    const view = await documents.view(uri);
    const lines = view ? blameOf(view).map(({ line, owners }) => ({ line, owners: owners.map(ownerView) })) : [];
    return { version: view?.report.version ?? documents.get(uri)?.text.version ?? 0, lines };
  });
  answer('applylens/confirm', async ({ uri }) => ({ message: await confirm(uri, session) }));
  answer('applylens/contexts', async ({ uri }) => lens.contexts(await settingsOf(uri)));
  answer('applylens/checkWorkspace', ({ workDoneToken }, token) =>
    workspaceCheck.run(connection.window.attachWorkDoneProgress(workDoneToken), token),
  );
  let audit: Promise<ClusterAudit> | undefined;
  const auditor = (): Promise<ClusterAudit> =>
    (audit ??= import('./audit').then((loaded) => new loaded.ClusterAudit(session)));
  answer('applylens/audit', async ({ workDoneToken, ...params }, token) =>
    (await auditor()).run(params, connection.window.attachWorkDoneProgress(workDoneToken), token),
  );
  answer('applylens/auditText', async (params) => (await auditor()).text(params));
  const review = new ChangeReview(session);
  answer('applylens/branches', ({ uri }) => review.branches(uri));
  answer('applylens/review', (params, token) =>
    review.run(params, connection.window.attachWorkDoneProgress(params.workDoneToken), token),
  );
  answer('applylens/reviewDiff', ({ id }) => Promise.resolve(review.diff(id)));
  answer('applylens/releaseRule', async ({ uri, chart, release, namespace }) =>
    workspaceEdit(await lens.releaseRule(chart, release, namespace, await settingsOf(uri), fileOf(uri)), session),
  );
}

/** The message of an InputError is for the user, so it goes out as it is. */
function explain(error: unknown): never {
  throw error instanceof InputError
    ? new ResponseError(LSPErrorCodes.RequestFailed, withoutLinks(oneLine(error.message)))
    : error;
}

async function preview(params: Params<'applylens/preview'>, { documents }: LspSession): Result<'applylens/preview'> {
  const { uri, mode, id = '', following } = params;
  const forced = mode === 'server-side' || mode === 'client-side';
  if (!following) documents.get(uri)?.refresh();
  const view = await documents
    .get(uri)
    ?.view((analysis) => (forced ? analysis.whatIf({ serverSide: mode === 'server-side' }) : analysis.current()));
  if (!view) return null;
  const found = findObject(view, params);
  if (found) return { id: found.id, title: fullTitleOf(found), ...previewSides(found.object, view.report) };
  const [problem] = view.report.problems;
  return problem ? { id, title: oneLine(basename(view.file)), ...previewOfProblem(problem) } : null;
}

async function ownership(params: Params<'applylens/ownership'>, session: LspSession): Result<'applylens/ownership'> {
  const view = await session.documents.view(params.uri);
  if (!view) return [];
  const wanted = params.all ? identified(view.report) : [findObject(view, params)];
  return wanted.flatMap((found) => (found && ownershipView(found, view.report, session)) ?? []);
}

function ownershipView(found: Identified, report: FileReport, { documents }: LspSession): OwnershipView | undefined {
  const { id, object } = found;
  const ownership = object.ownership();
  if (!ownership) return undefined;
  const { text, offset } = ownershipText(object, ownership, report);
  return {
    id,
    title: fullTitleOf(found),
    text,
    managers: ownership.managers.map(({ owner, fields }) => ({
      owner: owner && ownerView(owner),
      fields: fields.map(({ path, line, location }) => ({
        path: oneLine(path),
        line: line + offset,
        location: location && { uri: documents.identify(location.file).uri, range: location.range },
      })),
    })),
    changes: ownership.changes.map(({ time, path, from, to }) => ({
      time,
      path: oneLine(path),
      from: from.map(labelOf),
      to: to.map(labelOf),
    })),
    fights: ownership.fights.map(({ path, managers, changes }) => ({
      path: oneLine(path),
      managers: managers.map(labelOf),
      changes,
    })),
  };
}

/** Asks the server's dry run about a document, and sums up the answer. */
export async function confirm(uri: string, { documents }: LspSession): Promise<string> {
  return withoutLinks(withoutMarks(confirmation(await documents.get(uri)?.confirm())));
}

/** Refusals come first, so that cutting the list short cannot hide them all. */
function confirmation(report: FileReport | undefined): string {
  if (!report?.objects.length) {
    return report?.problems[0]?.message ?? report?.notes?.[0] ?? 'There is no Kubernetes object here to confirm.';
  }
  const rank = (outcome: string): number => ['unknown', 'rejected'].indexOf(outcome);
  const objects = report.objects.toSorted((a, b) => rank(b.outcome) - rank(a.outcome));
  const outcomes = objects.slice(0, MOST_CONFIRMED).map((object) => `${titleOf(object)}: ${object.summary}.`);
  const rest =
    objects.length > MOST_CONFIRMED ? [`And ${counted(objects.length - MOST_CONFIRMED, 'more object')}.`] : [];
  const notes = [...new Set(objects.flatMap((object) => object.notes))].slice(0, MOST_CONFIRMED);
  return [...outcomes, ...rest, ...notes].join(' ');
}
