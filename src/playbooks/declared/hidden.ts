/** What playbooks can never read. It is dropped as an object arrives, before anything is kept. */
import { kindId } from '../../cluster/objects/kind.ts';
import { groupOf, OBJECT_COPIES } from '../../cluster/objects/object.ts';

interface Typed {
  apiVersion: string;
  kind: string;
}

/** At any depth of any kind, since custom resources embed pod templates and bootstrap data. */
const HIDDEN_FIELD =
  /^(managedFields|stringData|(extra)?env(s|vars?|ironmentVariables)?|(user|custom)Data|cloudInit\w*|ignition|kubeadmConfigSpec|(pre|post)\w+Commands|\w*(password|passwd)|(bootstrap|bearer|access|auth)?token|privateKey(Data|Pem)|clientSecret|secretKey|secretAccessKey|apiKey)$/i;

/** Hidden only as a map or a list: as a word, such as `environment: prod`, they are harmless. */
const HIDDEN_COLLECTION = /^(environment|files|valuesObject)$/;

/** The keys of these are a user's own words, so a label may be called `env`. */
const LABEL_MAP = /^(labels|annotations|matchLabels|nodeSelector|selector)$/;

const HIDDEN_ANNOTATION = /last-applied|token-secret\.value$|kubeadm-cluster-configuration$/;
/** A copy of a workload, under whatever name a tool gave it. */
const HOLDS_OBJECT = /["\s](env|stringData|apiVersion)"?\s*:/;

const HIDDEN_BY_KIND: [RegExp, RegExp][] = [
  [/^Secret$/, /^(?!(metadata|apiVersion|kind)$)[^.]+$/],
  [/\.bootstrap\.cluster\.x-k8s\.io$/, /^spec$/],
  [/\.controlplane\.cluster\.x-k8s\.io$/, /^spec\.(template\.spec\.)?(\w*Config(Spec)?|files)$/],
  [/^MachineConfig\.machineconfiguration\.openshift\.io$/, /^spec\.config$/],
  [/^ControllerConfig\.machineconfiguration\.openshift\.io$/, /^spec$/],
  [/^Route\.route\.openshift\.io$/, /^spec\.tls\.key$/],
  [/^Helm\w+\./, /^spec\.(values(Content|Template)?|set|postRenderers)$/],
  [/^Kustomization\./, /^spec\.(patches|postBuild\.substitute)$/],
  [/^Application(Set)?\.argoproj\.io$/, /\.helm\.(values|parameters)$/],
];

/** Whether the last field of `path` is hidden. `path` has no list indexes. */
export type Hides = (path: readonly string[], value?: unknown) => boolean;

export function hiderFor({ apiVersion, kind }: Typed): Hides {
  const id = kindId(groupOf(apiVersion), kind);
  const ofKind = HIDDEN_BY_KIND.find(([kinds]) => kinds.test(id))?.[1];
  return (path, value) => {
    const key = path.at(-1) ?? '';
    const parent = path.at(-2) ?? '';
    if (parent === 'annotations') {
      const isCopy = typeof value === 'string' && HOLDS_OBJECT.test(value);
      return isCopy || OBJECT_COPIES.includes(key) || HIDDEN_ANNOTATION.test(key);
    }
    if (LABEL_MAP.test(parent) && typeof value !== 'object') return false;
    if (typeof value === 'object' && HIDDEN_COLLECTION.test(key)) return true;
    return HIDDEN_FIELD.test(key) || (ofKind?.test(path.join('.')) ?? false);
  };
}

/** The start of `path`, up to a field that is hidden whatever it holds. */
export function hiddenPart(type: Typed, path: readonly string[]): string[] | undefined {
  const hides = hiderFor(type);
  return path.map((_, at) => path.slice(0, at + 1)).find((start) => hides(start));
}
