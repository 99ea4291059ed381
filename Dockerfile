# holdfast, the libraries that it loads, tzdata and CA certificates, and nothing else: no shell.
# hack/image builds this. BASE must have apt, and the packages of Debian 12.
ARG BASE=debian:12-slim
FROM $BASE AS build

RUN apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq \
        --no-install-recommends gcc make cmake pkg-config libc6-dev libcurl4-openssl-dev \
        libev-dev libyajl-dev libyaml-dev libssl-dev libmicrohttpd-dev ca-certificates tzdata

COPY . /source
RUN cmake -S /source -B /build -DCMAKE_BUILD_TYPE=Release \
    && cmake --build /build --parallel "$(nproc)" --target holdfast \
    && install -D --strip /build/holdfast /image/usr/bin/holdfast \
    && install -D -m 644 /source/LICENSE /image/usr/share/doc/holdfast/copyright

WORKDIR /image
RUN ldd usr/bin/holdfast | grep -o '/[^ ]*' >/libraries \
    && xargs -a /libraries cp --parents --dereference -t . /etc/ssl/certs/ca-certificates.crt \
        /etc/os-release /usr/lib/*/gconv/gconv-modules /usr/lib/*/gconv/UTF-16.so \
    && cp --parents -a /usr/share/zoneinfo . \
    && rm -rf usr/share/zoneinfo/right usr/share/zoneinfo/posix usr/share/zoneinfo/localtime \
    && echo 'holdfast:x:65532:65532::/nonexistent:/nonexistent' >etc/passwd \
    && echo 'holdfast:x:65532:' >etc/group

# The packages that those files came from: their licences, and their versions for scanners.
RUN mkdir -p var/lib/dpkg/status.d \
    && owners=$(xargs -a /libraries realpath | sed 's|^/usr||; s|^|*|' | xargs dpkg-query -S) \
    && owners=$(echo "$owners" | grep -v '^diversion' | cut -d: -f1 | sort -u) \
    && for package in tzdata ca-certificates $owners; do \
        dpkg-query --status "$package" >"var/lib/dpkg/status.d/$package" \
        && install -D -m 644 "/usr/share/doc/$package/copyright" \
            "usr/share/doc/$package/copyright" || exit 1; \
    done \
    && cp --parents -a /usr/share/common-licenses .

FROM scratch
COPY --from=build /image /
LABEL org.opencontainers.image.title=holdfast
ENV PATH=/usr/bin
USER 65532:65532
ENTRYPOINT ["/usr/bin/holdfast"]
CMD ["run"]
