package dev.millrace.cli.scoring.csv;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class CsvCellsTest {
  @Property(tries = 200)
  void holdsWhatAListOfStringsWould(@ForAll long seed) {
    var random = new Random(seed);
    var builder = new CsvCells.Builder();
    for (int row = 0; row < 3; row++) {
      List<String> texts = new ArrayList<>();
      for (int count = random.nextInt(40); count > 0; count--) {
        String text = text(random);
        builder.add(("<" + text + ">").toCharArray(), 1, text.length());
        texts.add(text);
      }
      CsvCells cells = builder.build();
      assertThat(cells).containsExactlyElementsOf(texts);
      assertThat(cells.length()).isEqualTo(String.join("", texts).length() + texts.size());
      for (int i = 0; i < texts.size(); i++) {
        assertThat(cells.isBlank(i)).isEqualTo(texts.get(i).isBlank());
      }
    }
  }

  private static String text(Random random) {
    String letters = " \t1a\0ö\u2003\u0131".substring(0, random.nextInt(1, 9));
    var text = new StringBuilder();
    random
        .ints(random.nextInt(random.nextBoolean() ? 3 : 100), 0, letters.length())
        .forEach(i -> text.append(letters.charAt(i)));
    return text.toString();
  }
}
