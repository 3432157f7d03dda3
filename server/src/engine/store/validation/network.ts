import { supports } from '../../features';
import {
  doubled,
  each,
  exactlyOne,
  excludedBy,
  has,
  is,
  refused,
  required,
  type Rules,
  unique,
  valid,
  when,
} from './rule';
import { absolutePath, between, dnsLabel, dnsSubdomain, host, matching, portNumber, portNumberOrName } from './formats';
import { isReachedFromOutside } from '../default-values';
import { isObject } from '../../json';
import { labelRules } from './metadata';
import type { Place } from '../place';

const serviceName = matching(/^[a-z]/, 'must start with a letter');
const cidr = matching(/^[0-9a-fA-F.:]+\/\d{1,3}$/, 'must be an address range, such as 10.0.0.0/8');
const clusterIP = matching(/^(None|\d+(\.\d+){3}|[0-9a-fA-F.]*:[0-9a-fA-F.:]*)$/, 'must be an IP address or None');

const needsPorts = (spec: Place): boolean =>
  spec.at('type').value !== 'ExternalName' && spec.at('clusterIP').value !== 'None';
const staysInside = ({ value }: Place): boolean => isObject(value) && !isReachedFromOutside(value);

export const NETWORK_RULES: Rules = {
  Service: [
    valid('metadata.name', dnsLabel),
    when((_, server) => !supports(server, 'relaxedServiceNames'), valid('metadata.name', serviceName)),
  ],
  ServiceSpec: [
    when(needsPorts, required('ports')),
    when(
      (spec) => spec.at('ports').child(1).present,
      required('ports.*.name', 'is required when there are several ports'),
    ),
    unique('ports.*', 'name'),
    unique('ports.*', 'port', 'protocol'),
    unique('ports.*', 'nodePort', 'protocol'),
    ...labelRules('selector'),
    valid('clusterIP', clusterIP),
    excludedBy('type', ['ClusterIP'], 'ports.*.nodePort'),
    excludedBy('type', ['ExternalName'], 'clusterIP ipFamilies ipFamilyPolicy'),
    excludedBy(
      'type',
      ['ClusterIP', 'NodePort', 'ExternalName'],
      'loadBalancerSourceRanges loadBalancerClass allocateLoadBalancerNodePorts healthCheckNodePort',
    ),
    when(is('clusterIP', 'None'), excludedBy('type', ['NodePort', 'LoadBalancer'], 'clusterIP')),
    when(is('type', 'ExternalName'), required('externalName')),
    when(staysInside, refused('externalTrafficPolicy', 'needs the type NodePort or LoadBalancer, or externalIPs')),
    valid('sessionAffinityConfig.clientIP.timeoutSeconds', between(1, 86400)),
  ],
  ServicePort: [valid('name', dnsLabel), valid('port nodePort', portNumber), valid('targetPort', portNumberOrName)],

  'networking.IngressSpec': [
    when(is('defaultBackend', undefined), required('rules', 'is required when there is no defaultBackend')),
    valid('rules.*.host tls.*.hosts.*', host),
    valid('ingressClassName tls.*.secretName', dnsSubdomain),
    required('rules.*.http.paths'),
  ],
  'networking.IngressClassSpec': [required('controller')],
  'discovery.EndpointSlice': [required('addressType')],
  'networking.HTTPIngressPath': [
    required('pathType'),
    when(is('pathType', 'Exact', 'Prefix'), required('path')),
    valid('path', absolutePath),
  ],
  'networking.IngressBackend': [exactlyOne('service resource')],
  'networking.IngressServiceBackend': [required('name'), valid('name', dnsLabel)],
  'networking.ServiceBackendPort': [exactlyOne('name number'), valid('name number', portNumberOrName)],
  'networking.NetworkPolicyPort': [
    valid('port endPort', portNumberOrName),
    each('endPort', (end, range) => {
      const inOrder = !end.present || Number(end.value) >= Number(range.at('port').value);
      return !inOrder && end.problem('invalid-value', 'needs a port that is a number and no greater');
    }),
  ],
  'networking.NetworkPolicyPeer': [
    (peer) => (peer.blank ? [peer.problem('required', 'needs a podSelector, a namespaceSelector or an ipBlock')] : []),
    when(has('ipBlock'), (peer) => doubled(peer.children)),
  ],
  'networking.IPBlock': [required('cidr'), valid('cidr except.*', cidr)],
};
