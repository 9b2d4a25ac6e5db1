package settings.text;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;
import org.snakeyaml.engine.v2.common.ScalarStyle;
import org.snakeyaml.engine.v2.composer.Composer;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.exceptions.MarkedYamlEngineException;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;
import org.snakeyaml.engine.v2.parser.ParserImpl;
import org.snakeyaml.engine.v2.scanner.StreamReader;
import org.snakeyaml.engine.v2.schema.CoreSchema;
import settings.SettingsException;

/** Parses YAML into nodes that know their line, within a limit on nesting. */
final class YamlText {
  private static final int MAX_DEPTH = 32;
  private static final LoadSettings OPTIONS =
      LoadSettings.builder().setSchema(new CoreSchema()).build();

  private YamlText() {}

  /** Returns the text's one document, or null if it has none. */
  static @Nullable Node parse(String yaml) {
    try {
      checkDepth(yaml);
      Node only = null;
      for (Composer documents = new Composer(OPTIONS, parser(yaml)); documents.hasNext(); ) {
        Node document = documents.next();
        if (!isEmpty(document)) {
          SettingsException.check(
              only == null, "line " + line(document), "a second document; remove the --- above");
          only = document;
        }
      }
      return only;
    } catch (MarkedYamlEngineException e) {
      int line = e.getProblemMark().map(mark -> mark.getLine() + 1).orElse(1);
      throw faultAt(yaml, line, "not valid YAML: " + e.getProblem());
    } catch (YamlEngineException | NumberFormatException e) {
      throw new SettingsException("", "not valid YAML: " + e.getMessage());
    }
  }

  /**
   * Text from a web page may hold a no-break space, which YAML reads as a letter and no one sees.
   */
  static SettingsException faultAt(String yaml, int line, String problem) {
    int unseen = yaml.indexOf('\u00a0');
    String hint =
        unseen < 0
            ? ""
            : "; line %d has a no-break space, so type it again"
                .formatted(yaml.substring(0, unseen + 1).lines().count());
    return new SettingsException("line " + line, problem + hint);
  }

  /** The node of one word, or of a list of several, made without the parser. */
  static Node of(String... words) {
    List<Node> items =
        Stream.of(words)
            .<Node>map(word -> new ScalarNode(Tag.STR, word, ScalarStyle.PLAIN))
            .toList();
    return items.size() == 1 ? items.get(0) : new SequenceNode(Tag.SEQ, items, FlowStyle.FLOW);
  }

  static boolean isEmpty(Node node) {
    return node instanceof ScalarNode scalar
        && (scalar.getTag().equals(Tag.NULL) || scalar.getValue().isBlank());
  }

  static int line(Node node) {
    return node.getStartMark().map(mark -> mark.getLine() + 1).orElse(1);
  }

  private static ParserImpl parser(String yaml) {
    return new ParserImpl(OPTIONS, new StreamReader(OPTIONS, yaml));
  }

  /** Composing recurses, so the depth is measured on the flat events first. */
  private static void checkDepth(String yaml) {
    int depth = 0;
    for (ParserImpl events = parser(yaml); events.hasNext(); ) {
      Event event = events.next();
      if (event instanceof CollectionStartEvent && ++depth > MAX_DEPTH) {
        throw new SettingsException("", "nested more than " + MAX_DEPTH + " levels deep");
      } else if (event instanceof CollectionEndEvent) {
        depth--;
      }
    }
  }
}
