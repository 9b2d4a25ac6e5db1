package operators;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;

/** An H2 database, as its administrator. Every call blocks, and may be repeated. */
public record Database(String url) {
  /** Makes a user with a schema of the same name, or only sets its password. */
  public Void ensure(String user, String password) throws SQLException {
    execute("CREATE USER IF NOT EXISTS %1$s PASSWORD ?", user, password);
    execute("ALTER USER %1$s SET PASSWORD ?", user, password);
    return execute("CREATE SCHEMA IF NOT EXISTS %1$s AUTHORIZATION %1$s", user);
  }

  /** Drops the user and its schema, with all that is in it. */
  public Void drop(String user) throws SQLException {
    execute("DROP SCHEMA IF EXISTS %1$s CASCADE", user);
    return execute("DROP USER IF EXISTS %1$s", user);
  }

  private Void execute(String sql, String user, String... values) throws SQLException {
    String quoted = '"' + user.replace("\"", "\"\"") + '"';
    try (Connection connection = DriverManager.getConnection(url);
        PreparedStatement statement = connection.prepareStatement(sql.formatted(quoted))) {
      for (int n = 0; n < values.length; n++) {
        statement.setString(n + 1, values[n]);
      }
      statement.execute();
    }
    return null;
  }
}
