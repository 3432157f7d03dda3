const words = (text: string) => text.trim().split(/\s+/);

/** Texts that are wrong in most places, or that lie on the edge of some rule. */
export const TEXTS = [
  ...words(`* a A 1 1st a.b a_b a-b -a a- .a a. a..b a/b a/b/c /a a/ ../a a/../b .. . a:b a=b a%b a,b é None default
    example.com/a Example.com/a kubernetes.io/a k8s.io/a *.example.com example.com. 192.0.2.1 true 80 10% system:a $(A)`),
  ...['Not Valid!', ' ', ' a', 'a ', 'a\n', 'a\nb'],
  ...[15, 16, 52, 53, 63, 64, 253, 254, 1025].map((length) => 'a'.repeat(length)),
];

export const NUMBERS = [
  -2147483648, -1, -1, 0, 0, 0, 1, 1, 2, 3, 10, 31, 100, 101, 255, 256, 511, 512, 599, 644, 1001, 1801, 3601, 10001,
  30500, 65535, 65536, 86401, 100001, 1000000001, 2147483647,
];
export const LONG_NUMBERS = [2 ** 31, 2 ** 32 + 1];
export const QUANTITIES = words('0 -1 -1Gi 1m 100m 0.5 1 1.5 2 3 64 1Ki 1Mi 2Mi 3Mi 1Gi 100Gi 1e3 1GB');
export const NUMBERS_OR_TEXTS = [-1, 0, 1, 2, 65536, ...words('0% 1% 100% 101% -1% 1.5% % 0 1 80 http HTTP a--b a_b')];

const ADDRESSES = words(`192.0.2.7 192.0.2.300 192.0.2 192.0.02.1 192.0.2.1/32 192.0.2.1:80 0.0.0.0 127.0.0.1
  169.254.0.1 224.0.0.1 239.0.0.1 255.255.255.255 2001:db8::7 2001:DB8:0::7 2001:db8:::7 :: ::1 fe80::1 fe80::1%eth0
  ff02::1 ::ffff:192.0.2.1 [2001:db8::7] example.com None`);
const RANGES = words(`192.0.2.0/24 192.0.2.0/25 192.0.2.1/24 192.0.2.0/33 192.0.2.0/024 192.0.02.0/24 192.0.2.0
  192.0.2/24 192.0.0.0/16 198.51.100.0/28 0.0.0.0/0 2001:db8::/64 2001:DB8::/64 2001:db8::1/64 2001:db8::/129 ::/0
  ::ffff:192.0.2.0/120 192.0.2.0/`);
const HOSTS = words(`* *.com a.*.com *a.example.com **.example.com example.com:80 https://example.com Example.com
  example.com. _a.example.com a_b.example.com localhost 192.0.2.1 192.0.02.1 ${'a'.repeat(64)}.example.com .`);
const SCHEDULES = [
  ...words('@daily @Daily @annually @midnight @reboot @every @weekdays'),
  ...`@every 1h30m|@every 1d|@every 5|@every -1.5s|* * * *|* * * * * *|60 * * * *|0 24 * * *|0 0 0 * *|0 0 32 * *|0 0 * 13 *
    |0 0 * * 7|0 0 * * SUN|0 0 * * sunday|0 0 * jan-DEC *|0 0 * * fri-mon|5-1 * * * *|*/0 * * * *|*/90 * * * *|1/5 * * * *
    |1-5/2/2 * * * *|1-2-3 * * * *|1,,2 * * * *|, * * * *|? ? ? ? ?|0 0 L * *|0 0 * * 1#2|H * * * *|-1 * * * *|+1 * * * *
    |*-5 * * * *|*/a * * * *|0  0 * * *|0 0 30 2 *|TZ=UTC 0 0 * * *|CRON_TZ=Europe/Paris 0 0 * * *|0 0 * mon *`
    .split('|')
    .map((schedule) => schedule.trim()),
];
const RESOURCES = words(`cpu CPU memory storage ephemeral-storage gpu pods hugepages-2Mi hugepages-x example.com/gpu
  kubernetes.io/a requests.cpu limits.memory limits.storage requests.storage requests.example.com/gpu count/pods services
  requests.hugepages-2Mi services.nodeports deployments`);

/** Values that are nearly right, for the fields and map keys whose path ends in a pattern. */
export const NEAR_MISSES: [RegExp, string[]][] = [
  [/(\bip|IPs?|nameservers|addresses)$/, ADDRESSES],
  [/(cidrs?|except|Ranges)$/i, RANGES],
  [/(hosts?|hostnames?|externalName|searches|subdomain|group|addresses|webhooks\.name)$/i, HOSTS],
  [/schedule$/, SCHEDULES],
  [
    /timeZone$/,
    words(`UTC utc Local Etc/GMT+1 GMT+1 UTC+1 +01:00 CET CEST PST EST5EDT Asia/Kolkata asia/kolkata US/Pacific
      Europe/paris Europe/Nowhere America/Port-au-Prince America/New_york Europe/ ../UTC`),
  ],
  [/(limits|requests|hard|max|min|default|defaultRequest|Ratio|capacity|overhead|podFixed|resourceName)$/, RESOURCES],
  [/resource$/, words('limits.cpu requests.memory limits.storage cpu requests.hugepages-2Mi limits.example.com/gpu')],
  [
    /fieldPath$/,
    words(`metadata.labels metadata.annotations metadata.labels['a'] metadata.labels['-'] metadata.labels['']
      metadata.annotations['Example.com/A'] metadata.labels.a metadata.name['a'] metadata.uid spec.nodeName spec.host
      spec.restartPolicy status.phase status.podIPs status.hostIPs status.hostIP`),
  ],
  [
    /url$/,
    words(`http://127.0.0.1/ HTTPS://127.0.0.1 https:// https:///a https://a@127.0.0.1/ https://127.0.0.1/?a=b
      https://127.0.0.1/#a https://127.0.0.1/? https://127.0.0.1:a/ https://127.0.0.1/%zz 127.0.0.1:1`),
  ],
  [
    /(path|URLs|Profile|Dir)$/i,
    words('/ // /a/ /a//b /a/./b /a/.. /a/. /a%2fb /A /a_b /* /a/* /a* /*/a /(a|b) ..a a/..b'),
  ],
  [/(resources|Groups|Versions|verbs|operations|namespaces)$/, words('* */* */scale pods/* pods/log pods v1 v2 V1')],
  [/(apiVersion|apiGroup)$/, words('v1 v2 apps apps/v1 apps/ /v1 a/b/c snapshot.storage.k8s.io')],
  [/\.type$/, words('string object array integer number boolean null int Pod Container PersistentVolumeClaim Opaque')],
  [/pattern$/, words('^a+$ ( [a a** (?=a) (?i)a \\1 \\p{L} a{1001}')],
  [/sysctls\.name$/, words('net.core.somaxconn kernel/shmmax kernel.sem fs.mqueue.a vm.swappiness net..a')],
  [/(finalizers)$/, words('orphan foregroundDeletion kubernetes keep')],
  [/(jsonPath|Path)$/, words(".spec.a .status.a .metadata.name spec.a .spec .spec.size .spec.parts .spec['mode']")],
];

/** Labels and annotations that the server itself reads, each with values to try. */
export const READ_BY_THE_SERVER: Record<string, string[]> = {
  'kubernetes.io/ingress.class': ['public', 'other', ''],
  'kubernetes.io/service-account.name': ['a', ''],
  'controller.kubernetes.io/pod-deletion-cost': words('1 -1 +1 01 a 2147483648'),
  'container.apparmor.security.beta.kubernetes.io/web': words('runtime/default unconfined localhost/a other'),
  'container.apparmor.security.beta.kubernetes.io/none': ['runtime/default'],
  'seccomp.security.alpha.kubernetes.io/pod': words('runtime/default docker/default localhost/a localhost/../a other'),
  'service.beta.kubernetes.io/load-balancer-source-ranges': ['192.0.2.0/24, 198.51.100.0/24', '192.0.2.1', ''],
  'service.kubernetes.io/topology-mode': ['Auto'],
  'pod-security.kubernetes.io/audit': words('baseline Baseline'),
  'pod-security.kubernetes.io/audit-version': words('latest v1.29 1.29 v1.29.1'),
  'pod-security.kubernetes.io/other': ['baseline'],
  'job-name': ['other'],
  'batch.kubernetes.io/controller-uid': ['other'],
};
