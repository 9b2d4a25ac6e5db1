package cli;

import picocli.CommandLine.Command;

/** {@code tenure install}. */
@Command(name = "install")
final class InstallCommand implements Runnable {
  @Override
  public void run() {
    throw new UnsupportedOperationException("not built yet");
  }
}
