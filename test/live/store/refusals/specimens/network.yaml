object:
  apiVersion: v1
  kind: Service
  metadata: { name: internal, annotations: { note: a } }
  spec:
    type: ClusterIP
    selector: { app: web }
    externalIPs: [192.0.2.1]
    ipFamilies: [IPv4]
    ipFamilyPolicy: SingleStack
    internalTrafficPolicy: Local
    trafficDistribution: PreferClose
    sessionAffinity: ClientIP
    sessionAffinityConfig: { clientIP: { timeoutSeconds: 5 } }
    ports:
      - { name: http, port: 80, targetPort: web, appProtocol: kubernetes.io/h2c }
      - { name: dns, port: 53, targetPort: 53, protocol: UDP }
---
object:
  apiVersion: v1
  kind: Service
  metadata: { name: balanced, annotations: { note: a } }
  spec:
    type: LoadBalancer
    selector: { app: web }
    loadBalancerClass: example.com/lb
    loadBalancerIP: 192.0.2.1
    loadBalancerSourceRanges: [192.0.2.0/24]
    allocateLoadBalancerNodePorts: true
    externalTrafficPolicy: Local
    healthCheckNodePort: 30011
    ports: [{ name: http, port: 80, nodePort: 30012 }, { name: https, port: 443, nodePort: 30013 }]
---
object:
  apiVersion: v1
  kind: Service
  metadata: { name: on-nodes }
  spec: { type: NodePort, clusterIP: 127.96.0.77, clusterIPs: [127.96.0.77], ports: [{ port: 80 }] }
---
object: { apiVersion: v1, kind: Service, metadata: { name: bare }, spec: { clusterIP: None, selector: { app: db } } }
---
object:
  { apiVersion: v1, kind: Service, metadata: { name: alias }, spec: { type: ExternalName, externalName: example.com } }
---
object:
  apiVersion: v1
  kind: Endpoints
  metadata: { name: db }
  subsets:
    - addresses: [{ ip: 192.0.2.1, hostname: a, nodeName: node-1, targetRef: { kind: Pod, name: a } }]
      notReadyAddresses: [{ ip: '2001:db8::1' }]
      ports: [{ name: sql, port: 5432, protocol: TCP, appProtocol: sql }, { name: dns, port: 53, protocol: UDP }]
---
object:
  apiVersion: discovery.k8s.io/v1
  kind: EndpointSlice
  metadata: { name: four, labels: { kubernetes.io/service-name: db } }
  addressType: IPv4
  ports: [{ name: sql, port: 5432, protocol: TCP, appProtocol: sql }, { name: dns, port: 53 }]
  endpoints:
    - addresses: [192.0.2.1]
      conditions: { ready: true }
      hostname: a
      nodeName: node-1
      zone: a
      hints: { forZones: [{ name: a }], forNodes: [{ name: node-1 }] }
---
object:
  {
    apiVersion: discovery.k8s.io/v1,
    kind: EndpointSlice,
    metadata: { name: six },
    addressType: IPv6,
    endpoints: [{ addresses: ['2001:db8::1'] }],
  }
---
object:
  {
    apiVersion: discovery.k8s.io/v1,
    kind: EndpointSlice,
    metadata: { name: named },
    addressType: FQDN,
    endpoints: [{ addresses: [example.com] }],
  }
---
object:
  apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata: { name: shop, annotations: { kubernetes.io/ingress.class: public } }
  spec:
    ingressClassName: public
    defaultBackend: { resource: { apiGroup: example.com, kind: Bucket, name: a } }
    tls: [{ hosts: ['*.example.com', example.com], secretName: tls }]
    rules:
      - host: example.com
        http:
          paths:
            - { path: /, pathType: Prefix, backend: { service: { name: web, port: { number: 80 } } } }
            - { path: /a, pathType: Exact, backend: { service: { name: web, port: { name: http } } } }
      - host: '*.example.com'
        http:
          paths:
            [{ path: /b, pathType: ImplementationSpecific, backend: { service: { name: b, port: { number: 1 } } } }]
---
object:
  apiVersion: networking.k8s.io/v1
  kind: IngressClass
  metadata: { name: public }
  spec:
    controller: example.com/ingress
    parameters: { apiGroup: example.com, kind: Settings, name: a, scope: Namespace, namespace: a }
---
object:
  apiVersion: networking.k8s.io/v1
  kind: NetworkPolicy
  metadata: { name: fence }
  spec:
    podSelector: { matchLabels: { app: web } }
    policyTypes: [Ingress, Egress]
    ingress:
      - from: [{ podSelector: {}, namespaceSelector: { matchLabels: { team: a } } }]
        ports: [{ port: 80, endPort: 90, protocol: TCP }, { port: http }]
    egress:
      - to: [{ ipBlock: { cidr: 192.0.2.0/24, except: [192.0.2.0/28] } }, { ipBlock: { cidr: '2001:db8::/32' } }]
        ports: [{ protocol: UDP }]
---
since: 33
stored: false
object:
  {
    apiVersion: networking.k8s.io/v1,
    kind: ServiceCIDR,
    metadata: { name: more },
    spec: { cidrs: [192.0.2.0/24, '2001:db8::/64'] },
  }
