ARG BUILD_IMAGE=docker.io/library/maven:3.9-eclipse-temurin-17
ARG JDK_IMAGE=docker.io/library/eclipse-temurin:17-jdk
# Any glibc image with sh, coreutils and zlib.
ARG BASE_IMAGE=docker.io/library/debian:13-slim

# The jars serve every platform, so they are built once, without emulation.
FROM --platform=$BUILDPLATFORM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/root/.m2 \
    mvn --batch-mode --no-transfer-progress --projects controller -Dmaven.test.skip package

FROM ${JDK_IMAGE} AS tree
COPY scripts/image-tree /usr/local/bin/
COPY --from=build /src/controller/target/sandsweep /product
RUN image-tree /product /image

FROM ${BASE_IMAGE}
ARG BASE_IMAGE
ARG VERSION=unknown
ARG REVISION=unknown
ARG SOURCE=""
LABEL org.opencontainers.image.title="sandsweep" \
      org.opencontainers.image.description="Finishes stuck pod teardowns on a node, and never deletes through a mount." \
      org.opencontainers.image.version="${VERSION}" \
      org.opencontainers.image.revision="${REVISION}" \
      org.opencontainers.image.source="${SOURCE}" \
      org.opencontainers.image.base.name="${BASE_IMAGE}"
COPY --from=tree /image/ /
RUN /opt/sandsweep/lib/share-classes
EXPOSE 9847
ENTRYPOINT ["sandsweep"]
CMD ["--help"]
