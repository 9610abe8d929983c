# What is not secret. docs/settings.md lists all that can go here, and docs/deploying.md the two secrets.
apiVersion: v1
kind: ConfigMap
metadata:
  name: postern
data:
  POSTERN_PUBLIC_URL: https://postern.example.com
  POSTERN_MAIL_HOST: mx.example.com
  POSTERN_KAFKA_BROKERS: kafka-1.example.com:9093,kafka-2.example.com:9093,kafka-3.example.com:9093
  POSTERN_KAFKA_TLS: 'true'
  POSTERN_KAFKA_PARTITIONS: '24'
  POSTERN_S3_BUCKET: example-postern
  POSTERN_S3_REGION: us-east-1
  POSTERN_RETENTION_DAYS: '30'
---
# Give this account a role that may use the bucket, or put S3 keys in the secret postern-servers.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: postern
automountServiceAccountToken: false
