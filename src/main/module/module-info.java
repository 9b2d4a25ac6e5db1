package src.main.module;

/** Tenure's API. It is open, since Jackson reads its records. */
open module computer.socialweb.tenure {
  requires transitive io.smallrye.mutiny;
  requires transitive io.vertx.core;
  requires transitive kubernetes.model.core;
  requires transitive micrometer.core;
  requires transitive tools.jackson.databind;
  requires com.fasterxml.jackson.annotation;
  requires inet.ipaddr;
  requires io.netty.buffer;
  requires io.netty.codec;
  requires io.netty.common;
  requires io.netty.handler;
  requires io.netty.resolver;
  requires io.netty.transport;
  requires java.management;
  requires kubernetes.client.api;
  requires org.apache.commons.text;
  requires org.bouncycastle.pkix;
  requires org.bouncycastle.provider;
  requires org.jspecify;
  requires org.slf4j;
  requires org.snakeyaml.engine;
  requires tools.jackson.dataformat.yaml;
  requires static io.vertx.web;
  requires static io.vertx.web.client;

  exports alloc;
  exports api;
  exports bus;
  exports host.front;
  exports kube;
  exports manifests;
  exports runtime;
  exports settings;
  exports verticles;
}
