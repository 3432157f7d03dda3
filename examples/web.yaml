# A small shop, checked against a recording of a real cluster: no cluster is needed.
# Hover over any field to see who owns it. On an underlined line, open the light bulb.

# The pipeline applies this server-side, as `ci`. Since then an autoscaler has taken
# `replicas`, and a service mesh has injected a sidecar.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels:
    app: web
spec:
  replicas: 3
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: web
          image: nginx:1.28
          ports:
            - containerPort: 80
          envFrom:
            - configMapRef:
                name: web-settings
          resources:
            requests:
              cpu: 100m
              memory: 128Mi
---
# Applied with plain `kubectl apply`. During an incident, someone ran `kubectl edit`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: web-settings
  namespace: shop
data:
  CHECKOUT_TIMEOUT: 5s
  LOG_LEVEL: info
---
# The second port is new. It touches nobody else's fields, so nothing is underlined.
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
spec:
  selector:
    app: web
  ports:
    - name: http
      port: 80
    - name: metrics
      port: 9113
