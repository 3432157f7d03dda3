export type ApplierName = 'auto' | 'kubectl' | 'helm' | 'argocd' | 'flux';

export interface IgnoreRule {
  code: string;
  manager?: string;
}

/** The flags of one place, or of all places merged. A flag that was not given is absent. Paths are absolute. */
export interface Options {
  /** `-f`; `-` is standard input. */
  files?: string[];
  recursive?: boolean;
  kustomize?: string;
  chart?: string;
  release?: string;
  values?: string[];
  set?: string[];
  createNamespace?: boolean;
  applier?: ApplierName;
  serverSide?: boolean | 'auto';
  fieldManager?: string;
  forceConflicts?: boolean;
  gitops?: string[];
  context?: string;
  namespace?: string;
  snapshot?: string;
  ignore?: IgnoreRule[];
  // These never come from a comment or a workspace file.
  kubeconfig?: string;
  dryRun?: boolean;
}
