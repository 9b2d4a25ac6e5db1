package cli;

import picocli.CommandLine.Command;

/** {@code tenure explain}. */
@Command(name = "explain")
final class ExplainCommand implements Runnable {
  @Override
  public void run() {
    throw new UnsupportedOperationException("not built yet");
  }
}
