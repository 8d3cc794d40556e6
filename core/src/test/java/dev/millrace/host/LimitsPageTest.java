package dev.millrace.host;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.types.Shape;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class LimitsPageTest {
  @Test
  void theManualStatesEveryLimit() throws IOException, IllegalAccessException {
    String page = Files.readString(Path.of("../docs/security.md"));
    assertThat(page).contains(figure(Storage.MAX_ELEMENTS), figure(Shape.MAX_RANK));
    for (Field limit : Limits.class.getFields()) {
      if (limit.getType() == int.class) {
        assertThat(page).as(limit.getName()).contains(figure(limit.getInt(null)));
      }
    }
  }

  private static String figure(int value) {
    return String.format(Locale.ROOT, " %,d ", value);
  }
}
