package dev.millrace.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FarmHashTest {
  @Test
  void agreesWithGuavaAtEveryLength() {
    byte[] bytes = new byte[400];
    new Random(1).nextBytes(bytes);
    for (int length = 0; length < 390; length++) {
      assertThat(FarmHash.fingerprint64(bytes, 3, length))
          .as("length %d", length)
          .isEqualTo(Hashing.farmHashFingerprint64().hashBytes(bytes, 3, length).asLong());
    }
  }
}
