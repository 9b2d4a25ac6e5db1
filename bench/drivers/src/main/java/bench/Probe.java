package bench;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;

/** Asks an operator's HTTP routes. */
final class Probe {
  private Probe() {}

  static boolean passes(String url) {
    try {
      return ((HttpURLConnection) URI.create(url).toURL().openConnection()).getResponseCode()
          == 200;
    } catch (IOException notListening) {
      return false;
    }
  }
}
