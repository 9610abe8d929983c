#!/bin/sh
# Writes new secrets for docker-compose.yml to .env. It never replaces that file: the stored data needs the old keys.
set -eu
umask 077
admin=$(openssl rand -hex 24)
encryption=$(openssl rand -base64 32)
postgres=$(openssl rand -hex 24)
s3=$(openssl rand -hex 24)
set -C
cat > .env <<END
POSTERN_ADMIN_KEY=$admin
POSTERN_ENCRYPTION_KEY=$encryption
POSTGRES_PASSWORD=$postgres
S3_SECRET=$s3
END
