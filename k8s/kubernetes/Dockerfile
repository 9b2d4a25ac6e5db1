# From the top of a checkout, with the release archive in target/:
#   docker build -f k8s/kubernetes/Dockerfile -t tenure:local target
FROM eclipse-temurin:17-jre
COPY tenure-*.tar.gz /tmp/
RUN mkdir /opt/tenure && tar -xzf /tmp/tenure-*.tar.gz --strip-components=1 -C /opt/tenure \
    && rm /tmp/tenure-*.tar.gz
USER 65532:65532
ENTRYPOINT ["/opt/tenure/tenure"]
CMD ["run"]
