package cli;

import api.SubnetLease;
import io.vertx.core.net.OpenSSLEngineOptions;
import util.Json;

/** Start-up is one chain of steps, so a second core initialises the slow libraries ahead of it. */
final class Preload {
  private Preload() {}

  static void start() {
    Thread thread = new Thread(Preload::initialise, "tenure-preload");
    thread.setDaemon(true);
    thread.start();
  }

  private static void initialise() {

    OpenSSLEngineOptions.isAvailable();
    Json.MAPPER.readerFor(SubnetLease.class);
    Json.MAPPER.writerFor(SubnetLease.Status.class);
  }
}
