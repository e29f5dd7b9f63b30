package io.sandsweep.util.console;

import io.sandsweep.util.Text;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Aligned columns, as kubectl prints them. Every cell is made inert. */
public final class Table {
  private static final int GAP = 3;

  /** A row of cells, or a note that stands indented below its row and widens no column. */
  private record Row(List<String> cells, boolean isNote) {}

  private final List<Row> rows = new ArrayList<>();
  private final int[] widths;

  public Table(String... headings) {
    widths = new int[headings.length];
    row(headings);
  }

  public void row(String... cells) {
    rows.add(new Row(makeRoomFor(cells), false));
  }

  /** Widens the columns for a row that comes later. Returns its cells as they will be shown. */
  public List<String> makeRoomFor(String... cells) {
    List<String> shown =
        Arrays.stream(cells).map(cell -> cell.isEmpty() ? "-" : Text.inert(cell)).toList();
    for (int i = 0; i < widths.length; i++) {
      widths[i] = Math.max(widths[i], width(shown.get(i)));
    }
    return shown;
  }

  public void note(String text) {
    rows.add(new Row(List.of("  " + text), true));
  }

  /** Prints the rows that were added since the last call. */
  public void print() {
    for (Row row : rows) {
      var line = new StringBuilder();
      for (int i = 0; i < row.cells.size(); i++) {
        String cell = row.cells.get(i);
        line.append(cell)
            .append(i + 1 < row.cells.size() ? " ".repeat(widths[i] - width(cell) + GAP) : "");
      }
      Output.line(line.toString());
    }
    rows.clear();
  }

  private static int width(String cell) {
    return cell.codePointCount(0, cell.length());
  }
}
