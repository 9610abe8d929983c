# The last stage is Postern: one image for every service. The `s3` stage is the S3 server of docker-compose.yml.

FROM maven:3-eclipse-temurin-21 AS jars
COPY libs/stack/pom.xml .
RUN mvn --batch-mode --quiet --strict-checksums -Dservers=/servers validate

FROM eclipse-temurin:21-jre AS s3
COPY --from=jars /servers/s3proxy /opt/s3proxy
# The id of Postern's user, who syncs these files to disk.
RUN install -d -o 1000 -g 1000 /objects
USER 1000:1000
CMD ["java", "-Xmx512m", "-cp", "/opt/s3proxy/*", "org.gaul.s3proxy.Main", "--properties", "/s3proxy.properties"]

FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/bin bin
COPY --from=build /app/dist dist
COPY --from=build /app/libs/grpc/proto libs/grpc/proto
RUN ln -s /app/bin/postern.js /usr/local/bin/postern
# A larger young generation spares the collector most of the work that short-lived requests cause.
ENV NODE_ENV=production NODE_OPTIONS="--max-semi-space-size=32 --v8-pool-size=1" POSTERN_HOST=0.0.0.0
# Threads share the memory that they free, and large bodies go back to the system.
ENV MALLOC_ARENA_MAX=1 MALLOC_MMAP_THRESHOLD_=4194304
USER 1000:1000
EXPOSE 8025 2525 50051
HEALTHCHECK --interval=10s --timeout=5s --start-period=2m \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.POSTERN_HTTP_PORT || 8025}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
CMD ["node", "dist/apps/admin/src/main.js"]
