package dev.millrace.fs.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.fs.FileOps;
import dev.millrace.fs.Schemes;
import java.util.List;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

/** Patterns. */
public interface PatternsContract extends Subject {
  /** Returns the matches without the root's name, with which each must start. */
  private List<String> matching(String pattern) {
    String start = Schemes.name(root()) + "/";
    List<String> found = FileOps.matching(FileOps.escape(start) + pattern);
    assertThat(found).allMatch(name -> name.startsWith(start));
    return found.stream().map(name -> name.substring(start.length())).toList();
  }

  @Test
  @DisplayName("FS-33 FS-34 wildcards, classes and escapes match whole names, in order")
  default void wildcards() {
    List.of("b1", "a1", "a22", "d1", ".a1", "a*", "sub/a1", "{a,b}1", "[x]")
        .forEach(name -> file(name, ""));
    assertThat(matching("a*")).containsExactly("a*", "a1", "a22");
    assertThat(matching("a**")).containsExactly("a*", "a1", "a22");
    assertThat(matching("**a1")).containsExactly(".a1", "a1");
    assertThat(matching("?1")).containsExactly("a1", "b1", "d1");
    assertThat(matching("sub?a1")).isEmpty();
    assertThat(matching("[a-c]1")).containsExactly("a1", "b1");
    assertThat(matching("[^a-c]1")).containsExactly("d1");
    assertThat(matching("[!ad]1")).containsExactly("b1");
    assertThat(matching("a\\*")).containsExactly("a*");
    assertThat(matching("{a,b}?")).containsExactly("{a,b}1");
    assertThat(matching(FileOps.escape("[x]"))).containsExactly("[x]");
  }

  @Test
  @DisplayName("FS-35 wildcards work at every level, and a plain path matches itself")
  default void levels() {
    List.of("x1/y/f", "x2/y/f", "x2/y/g/h", "x3", "x4/z/f").forEach(name -> file(name, ""));
    assertThat(matching("x*/y/*")).containsExactly("x1/y/f", "x2/y/f", "x2/y/g");
    assertThat(matching("*/*/f")).containsExactly("x1/y/f", "x2/y/f", "x4/z/f");
    assertThat(matching("x3")).containsExactly("x3");
    assertThat(matching("x2/y")).containsExactly("x2/y");
  }

  @Test
  @DisplayName("FS-36 no match, a missing directory and an unclosed class give an empty list")
  default void noMatches() {
    file("a", "");
    for (String pattern : List.of("b*", "b", "none/*", "none/*/x", "[a", "*[", "a/*")) {
      assertThat(matching(pattern)).as(pattern).isEmpty();
    }
  }
}
