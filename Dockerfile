# The container image. hack/image builds all of this, on a BASE that has apt and the packages of
# Debian 12. hack/release cross-compiles, and puts a folder of its own in the place of `files`.
ARG BASE=debian:12-slim
FROM $BASE AS build

RUN apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq \
        --no-install-recommends gcc make cmake pkg-config libc6-dev libcurl4-openssl-dev \
        libev-dev libyajl-dev libyaml-dev libssl-dev libmicrohttpd-dev ca-certificates tzdata

COPY . /source
RUN cmake -S /source -B /build -DCMAKE_BUILD_TYPE=Release \
    && cmake --build /build --parallel "$(nproc)" --target holdfast \
    && strip /build/holdfast \
    && /source/packaging/image-files / /build/holdfast /image

FROM scratch AS files
COPY --from=build /image /

FROM scratch
COPY --from=files / /
LABEL org.opencontainers.image.title=holdfast
ENV PATH=/usr/bin
USER 65532:65532
ENTRYPOINT ["/usr/bin/holdfast"]
CMD ["run"]
