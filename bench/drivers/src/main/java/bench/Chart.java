package bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** Draws the cold start's medians as an SVG. */
final class Chart {
  private static final int BAR = 240;

  private Chart() {}

  static void draw(Path file, int leases, Map<Contender, ColdStartBench.Figures> figures)
      throws IOException {
    StringBuilder svg = new StringBuilder();
    svg.append(
        "<svg xmlns='http://www.w3.org/2000/svg' width='860' height='%d' font-family='sans-serif' font-size='13'>\n"
            .formatted(50 + 28 * figures.size()));
    svg.append("<rect width='100%' height='100%' fill='white'/>\n");
    int row = 0;
    for (Contender contender : figures.keySet()) {
      svg.append(
          "<text x='220' y='%d' text-anchor='end'>%s</text>\n"
              .formatted(54 + 28 * row++, contender));
    }
    panel(
        svg,
        230,
        "Seconds to grant %,d leases".formatted(leases),
        figures,
        own -> own.wall().median());
    panel(svg, 550, "CPU seconds of the operator", figures, own -> own.cpu().median());
    Files.writeString(file, svg.append("</svg>\n"));
  }

  private static void panel(
      StringBuilder svg,
      int x,
      String title,
      Map<Contender, ColdStartBench.Figures> figures,
      ToDoubleFunction<ColdStartBench.Figures> value) {
    double most = figures.values().stream().mapToDouble(value).max().orElseThrow();
    svg.append("<text x='%d' y='24' font-weight='bold'>%s</text>\n".formatted(x, title));
    int y = 40;
    for (Map.Entry<Contender, ColdStartBench.Figures> own : figures.entrySet()) {
      double number = value.applyAsDouble(own.getValue());
      long width = Math.round(BAR * number / most);
      svg.append(
          "<rect x='%d' y='%d' width='%d' height='20' fill='%s'/>"
              .formatted(x, y, width, own.getKey() == Contender.TENURE ? "#1f6feb" : "#adb5bd"));
      svg.append(
          "<text x='%d' y='%d'>%s</text>\n"
              .formatted(x + width + 6, y + 14, Report.number(number)));
      y += 28;
    }
  }
}
