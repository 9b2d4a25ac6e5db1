package cli;

/** Whom output is for: a person or a program. */
enum Format {
  TEXT,
  JSON
}
