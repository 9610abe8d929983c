# An Ingress cannot route by method, and GET on the emails' path belongs to admin. So this is a Gateway API route.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: postern
spec:
  parentRefs: [{ name: your-gateway }]
  hostnames: [postern.example.com]
  rules:
    - matches:
        - { method: POST, path: { type: Exact, value: /v1/events } }
        - { method: POST, path: { type: Exact, value: /v1/events/ } }
        - { method: POST, path: { type: Exact, value: /v1/events/batch } }
        - { method: POST, path: { type: Exact, value: /v1/events/batch/ } }
        - { method: POST, path: { type: Exact, value: /v1/transactional/inbound/emails } }
        - { method: POST, path: { type: Exact, value: /v1/transactional/inbound/emails/ } }
      backendRefs: [{ name: postern-ingest, port: 8025 }]
    - backendRefs: [{ name: postern-admin, port: 8025 }]
