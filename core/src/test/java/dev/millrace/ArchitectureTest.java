package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SlicesRuleDefinition;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
  /** Each layer may use only those before it. */
  private static final List<String> LAYERS =
      List.of(
          "shaded",
          "types",
          "proto",
          "host",
          "threads",
          "expr",
          "fs",
          "format",
          "graph",
          "ops",
          "cpu",
          "kernel",
          "compiler",
          "runtime",
          "eager",
          "trace",
          "session",
          "",
          "bridge",
          "spi",
          "device",
          "autodiff",
          "parallel",
          "data",
          "model",
          "nn",
          "features",
          "rows");

  private static final Set<String> API =
      Set.of("types", "fs", "", "spi", "autodiff", "parallel", "data", "model", "nn", "features");

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .importPackages("dev.millrace")
          .that(DescribedPredicate.describe("core", ArchitectureTest::isCore));

  private static final int MOST_FILES = 35;

  /** The methods that find a class or a member by its name, or open what is private. */
  private static final String REFLECTION =
      "forName|loadClass|findClass|privateLookupIn|(try)?[sS]etAccessible|get(Declared)?(Constructor|Method|Field)s?";

  private static boolean isCore(JavaClass type) {
    String file = type.getName().replaceAll("\\$.*", "").replace('.', '/') + ".java";
    return type.getSimpleName().equals("Raw") || Files.exists(Path.of("src/main/java", file));
  }

  private static String packageOf(JavaClass type) {
    return type.getPackageName().replaceFirst("^dev\\.millrace\\.?", "");
  }

  private static String topPackage(JavaClass type) {
    return packageOf(type).replaceFirst("\\..*", "");
  }

  private static int layer(JavaClass type) {
    int index = LAYERS.indexOf(topPackage(type));
    assertThat(index).as("the layer of %s", type.getName()).isNotNegative();
    return index;
  }

  private static Stream<Dependency> dependenciesOn(String packagePrefix) {
    return CLASSES.stream()
        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
        .filter(use ->
            use.getTargetClass().getBaseComponentType().getPackageName().startsWith(packagePrefix));
  }

  @Test
  void packagesUseOnlyEarlierLayers() {
    assertThat(CLASSES).isNotEmpty();
    assertThat(
            dependenciesOn("dev.millrace")
                .filter(use ->
                    layer(use.getTargetClass().getBaseComponentType())
                        > layer(use.getOriginClass()))
                .map(Dependency::getDescription))
        .isEmpty();
  }

  @Test
  void onlyCpuUsesTheVectorApi() {
    assertThat(
            dependenciesOn("jdk.incubator").map(use -> topPackage(use.getOriginClass())).distinct())
        .containsExactly("cpu");
  }

  @Test
  void noPackagesUseEachOther() {
    // The root is in no slice, but it is a layer of its own.
    SlicesRuleDefinition.slices()
        .matching("dev.millrace.(**)")
        .should()
        .beFreeOfCycles()
        .check(CLASSES);
  }

  @Test
  void reflectionReachesOnlyTheJdkGeneratedLoopsAndTheRecordsOfUsers() {
    Stream<String> users =
        CLASSES.stream()
            .flatMap(type -> type.getCodeUnitAccessesFromSelf().stream())
            .filter(use ->
                use.getTargetOwner()
                        .getName()
                        .matches("java.lang.(Class|ClassLoader|reflect.*|invoke.*)")
                    && use.getName().matches(REFLECTION))
            .map(use -> use.getOriginOwner().getSimpleName());
    assertThat(users.distinct()).isSubsetOf("LoopGenerator", "Structure").isNotEmpty();
  }

  @Test
  void onlyTheRootPackageIsLarge() throws IOException {
    Path root = Path.of("src/main/java/dev/millrace");
    try (Stream<Path> paths = Files.walk(root)) {
      Map<Path, Long> counts =
          paths
              .filter(Files::isRegularFile)
              .collect(Collectors.groupingBy(Path::getParent, Collectors.counting()));
      counts.remove(root);
      assertThat(counts)
          .isNotEmpty()
          .allSatisfy((_, count) -> assertThat(count).isLessThanOrEqualTo(MOST_FILES));
    }
  }

  @Test
  void theApiShowsNoInternalType() {
    Stream<String> leaks =
        CLASSES.stream()
            .filter(ArchitectureTest::isApi)
            .flatMap(type -> type.getCodeUnits().stream())
            .filter(member -> member.getModifiers().contains(JavaModifier.PUBLIC))
            .filter(member ->
                member.getAllInvolvedRawTypes().stream().anyMatch(ArchitectureTest::isHidden))
            .map(JavaCodeUnit::getFullName);
    assertThat(leaks).isEmpty();
  }

  @Test
  void noApiClassRepeatsANameOfJavaBase() {
    Set<String> packages =
        Object.class.getModule().getPackages().stream()
            .filter(Object.class.getModule()::isExported)
            .collect(Collectors.toSet());
    Stream<String> repeats =
        CLASSES.stream()
            .filter(type -> isApi(type) && type.isTopLevelClass())
            .map(JavaClass::getSimpleName)
            .filter(name -> packages.stream().anyMatch(in -> isPublicJavaClass(in + "." + name)));
    assertThat(repeats).isEmpty();
  }

  private static boolean isPublicJavaClass(String name) {
    Class<?> type = Class.forName(Object.class.getModule(), name);
    return type != null && java.lang.reflect.Modifier.isPublic(type.getModifiers());
  }

  private static boolean isApi(JavaClass type) {
    return API.contains(packageOf(type))
        && type.getModifiers().contains(JavaModifier.PUBLIC)
        && type.getEnclosingClass().map(ArchitectureTest::isApi).orElse(true);
  }

  private static boolean isHidden(JavaClass type) {
    return type.getPackageName().startsWith("com.google")
        || (type.getPackageName().startsWith("dev.millrace") && !API.contains(packageOf(type)));
  }
}
