import { addressRange, exactRange, ipAddress, isInNetwork, networkIn, strictRange } from '../addresses';
import {
  absolutePath,
  allOf,
  among,
  atMostItems,
  atMostLong,
  dnsLabel,
  dnsSubdomain,
  domainPath,
  host,
  letterLabel,
  matching,
  pathSegment,
  portNumberOrName,
} from '../formats';
import {
  doubled,
  each,
  evenIfStored,
  exactlyOne,
  excludedBy,
  has,
  is,
  isCreation,
  refused,
  required,
  since,
  until,
  valid,
  type ValidationRule,
  type ValidationRules,
  validUnlessStored,
  when,
  within,
} from '../rule';

const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';
const POLICY_RANGES = ['spec.ingress.*.from.*.ipBlock', 'spec.egress.*.to.*.ipBlock']
  .map((block) => `${block}.cidr ${block}.except.*`)
  .join(' ');

const ruleHost = allOf(host, (value) => (ipAddress(value) ? undefined : 'must be a name, not an IP address'));
const literalPath = matching(/^(?!.*(\/\/|\/\.\.?(\/|$)|%2[fF]))/s, 'cannot hold "//", "/./", "/../" or "%2f"');
const REFERENCE: ValidationRule[] = [
  required('kind name'),
  valid('kind name', pathSegment),
  valid('apiGroup', dnsSubdomain),
];

export const NETWORK_RULES: ValidationRules = {
  'networking.Ingress': [
    when(
      isCreation,
      each('spec.ingressClassName', (name, ingress) => {
        const other = ingress.at('metadata.annotations').child(CLASS_ANNOTATION);
        const detail = 'must name the same class as ingressClassName in a new Ingress: keep one of the two';
        return other.present && other.text !== name.text && other.problem('invalid-value', detail, [name]);
      }),
    ),
  ],
  'networking.IngressSpec': [
    when(is('defaultBackend', undefined), required('rules', 'is required when there is no defaultBackend')),
    valid('rules.*.host', ruleHost),
    valid('tls.*.hosts.*', host),
    valid('ingressClassName tls.*.secretName', dnsSubdomain),
    required('rules.*.http.paths'),
  ],
  'networking.HTTPIngressPath': [
    required('pathType'),
    when(is('pathType', 'Exact', 'Prefix'), required('path'), valid('path', literalPath)),
    valid('path', absolutePath),
  ],
  'networking.IngressBackend': [exactlyOne('service resource'), within('resource', ...REFERENCE)],
  'networking.IngressServiceBackend': [
    valid('name', dnsLabel),
    until('relaxedServiceNames', valid('name', letterLabel)),
  ],
  'networking.ServiceBackendPort': [exactlyOne('name number'), valid('name number', portNumberOrName)],
  'networking.IngressClassSpec': [required('controller'), valid('controller', allOf(domainPath, atMostLong(250)))],
  'networking.IngressClassParametersReference': [
    ...REFERENCE,
    valid('scope', among('Cluster', 'Namespace')),
    when(is('scope', 'Namespace'), required('namespace'), valid('namespace', dnsLabel)),
    excludedBy('scope', ['Cluster'], 'namespace'),
  ],

  'networking.NetworkPolicy': [since('strictAddresses', validUnlessStored(POLICY_RANGES, strictRange))],
  'networking.NetworkPolicySpec': [
    valid('policyTypes', atMostItems(2)),
    valid('policyTypes.*', among('Ingress', 'Egress')),
  ],
  'networking.NetworkPolicyPort': [
    valid('port endPort', portNumberOrName),
    refused('endPort', 'needs a port that is a number and no greater', (end, range) => {
      const start = range.at('port').value;
      return typeof start !== 'number' || start > Number(end.value);
    }),
  ],
  'networking.NetworkPolicyPeer': [
    (peer) => (peer.blank ? [peer.problem('required', 'needs a podSelector, a namespaceSelector or an ipBlock')] : []),
    when(has('ipBlock'), (peer) => doubled(peer.children)),
  ],
  'networking.IPBlock': [
    valid('cidr except.*', addressRange),
    refused('except.*', 'must be a smaller range within cidr', ({ text }, block) => {
      const [part, whole] = [networkIn(text), networkIn(block.at('cidr').text)];
      const length = (range: string): number => Number(range.split('/')[1]);
      return !!part && !!whole && (length(text) <= length(block.at('cidr').text) || !isInNetwork(part.address, whole));
    }),
  ],
  'networking.ServiceCIDR': [required('spec.cidrs'), valid('spec.cidrs.*', exactRange), onePerFamily('spec.cidrs')],
  NodeSpec: [
    valid('podCIDRs.*', addressRange),
    onePerFamily('podCIDRs'),
    since('strictAddresses', evenIfStored(valid('podCIDRs.*', strictRange))),
  ],
};

function onePerFamily(ranges: string): ValidationRule {
  return refused(ranges, 'may hold only one range of each IP family', ({ children }) => {
    const families = children.flatMap(({ text }) => networkIn(text)?.address.bits ?? []);
    return new Set(families).size < families.length;
  });
}
