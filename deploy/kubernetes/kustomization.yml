apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - settings.yml
  - ingest.yml
  - router.yml
  - dispatcher.yml
  - retry-scheduler.yml
  - projector.yml
  - admin.yml
  - routes.yml
images:
  - { name: postern, newName: registry.example.com/postern, newTag: 0.2.0 }
