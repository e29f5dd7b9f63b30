package io.sandsweep;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import io.sandsweep.linux.sys.Libc;
import io.sandsweep.linux.sys.Sys;
import java.util.List;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
          .importPackages("io.sandsweep");

  @Test
  void importsRunOneWay() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("util")
        .definedBy("io.sandsweep.util..")
        .layer("model")
        .definedBy("io.sandsweep.model..")
        .layer("linux")
        .definedBy("io.sandsweep.linux..")
        .layer("sandbox")
        .definedBy("io.sandsweep.sandbox..")
        .layer("store")
        .definedBy("io.sandsweep.store")
        .layer("records")
        .definedBy("io.sandsweep.records")
        .layer("report")
        .definedBy("io.sandsweep.report")
        .layer("orchestrator")
        .definedBy("io.sandsweep.orchestrator..")
        .layer("reconcile")
        .definedBy("io.sandsweep.reconcile..")
        .layer("plugin")
        .definedBy("io.sandsweep.plugin..")
        .layer("cli")
        .definedBy("io.sandsweep.cli..")
        .whereLayer("util")
        .mayNotAccessAnyLayer()
        .whereLayer("model")
        .mayOnlyAccessLayers("util")
        .whereLayer("plugin")
        .mayOnlyAccessLayers("util", "model")
        .whereLayer("linux")
        .mayOnlyAccessLayers("util", "model")
        .whereLayer("sandbox")
        .mayOnlyAccessLayers("util", "model", "linux")
        .whereLayer("store")
        .mayOnlyAccessLayers("util", "model", "linux", "sandbox")
        .whereLayer("records")
        .mayOnlyAccessLayers("util", "model", "linux", "sandbox", "store")
        .whereLayer("report")
        .mayOnlyAccessLayers("util", "model", "linux", "sandbox")
        .whereLayer("orchestrator")
        .mayOnlyAccessLayers("util", "model", "linux", "sandbox")
        .whereLayer("reconcile")
        .mayOnlyAccessLayers("util", "model", "linux", "sandbox", "store", "report")
        .ensureAllClassesAreContainedInArchitecture()
        .check(PRODUCT);
  }

  @Test
  void theModelDoesNoIo() {
    noClasses()
        .that()
        .resideInAPackage("io.sandsweep.model..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("java.io..", "java.net..", "java.nio.file..", "java.nio.channels..")
        .check(PRODUCT);
  }

  @Test
  void noTwoPackagesDependOnEachOther() {
    slices().matching("io.sandsweep.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void everyPackageSaysWhatBelongsInIt() {
    assertThat(PRODUCT.stream().map(JavaClass::getPackage).distinct())
        .allMatch(it -> it.isAnnotatedWith(NullMarked.class));
  }

  @Test
  void orchestratorsKnowNothingOfEachOther() {
    slices()
        .matching("io.sandsweep.orchestrator.(*)..")
        .should()
        .notDependOnEachOther()
        .check(PRODUCT);
  }

  @ParameterizedTest
  @CsvSource({
    "io.fabric8.., io.sandsweep.orchestrator.kubernetes..",
    "io.grpc.., io.sandsweep.orchestrator.kubernetes.csi",
    "io.netty.., io.sandsweep.orchestrator.kubernetes.csi",
    "jnr.., io.sandsweep.linux..",
    "io.micrometer.., io.sandsweep.report",
    "ch.qos.logback.., io.sandsweep.report"
  })
  void aLibraryStaysInItsPackage(String library, String home) {
    noClasses()
        .that()
        .resideOutsideOfPackage(home)
        .and()
        // It borrows fabric8's decoders for bare keys, which the JDK lacks.
        .doNotHaveFullyQualifiedName("io.sandsweep.orchestrator.nomad.PemKey")
        .should()
        .dependOnClassesThat()
        .resideInAPackage(library)
        .check(PRODUCT);
  }

  @Test
  void systemCallsGoThroughTheKernelLayer() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.sandsweep.linux..")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(Libc.class, Sys.class)
        .check(PRODUCT);
  }

  @Test
  void onlyThePluginRunsExternalPrograms() {
    noClasses()
        .that()
        .resideOutsideOfPackage("io.sandsweep.plugin.api")
        .should()
        .dependOnClassesThat()
        .belongToAnyOf(ProcessBuilder.class, Process.class)
        .check(PRODUCT);
  }

  @Test
  void nothingDeletesOrWalksByPath() {
    noClasses()
        .should()
        .accessTargetWhere(
            calls("java.nio.file.Files", "delete.*|walk.*|move")
                .or(calls("java.io.File", "delete.*|renameTo")))
        .check(PRODUCT);
  }

  /** A class that is added here needs the scrutiny of docs/safety.md. */
  @Test
  void onlyTheseClassesMayChangeANode() {
    assertThat(
            callersOf(
                calls("io.sandsweep.linux.*[.]Unmounter", ".*")
                    .or(
                        calls(
                            "io.sandsweep.linux.*[.](TreeRemover|SharedRemoval|Cgroup)", "remove"))
                    .or(
                        calls(
                            "io.sandsweep.linux.*[.](CgroupKiller|LoopDevice)", "kill|thaw|detach"))
                    .or(calls("io.sandsweep.linux.*[.]TreeCopy", "copyContents"))
                    .or(
                        calls(
                            "io.sandsweep.linux.sys.Directory",
                            "unlink|removeDirectory|move|replace|link|create|createFile|appendTo|makeDirectory|restrictToOwner"))
                    .or(
                        calls(
                            "io.sandsweep.linux.sys.(Fd|Directory)",
                            "write|truncate|setPermissions"))
                    .or(calls("io.sandsweep.*Drivers", "unpublish|unstage"))
                    .or(calls("io.sandsweep.store.Quarantine", "admit|purge|restore"))
                    .or(calls("io.sandsweep.store.KeptLogStore", "link|save"))
                    .or(calls("io.sandsweep.store.KeepList", "add|undo"))
                    .or(calls("io.sandsweep.store.KeepFiles", "add|remove"))
                    .or(
                        calls(
                            "java.nio.file.Files",
                            "write.*|create.*|copy|set.*|new(OutputStream|ByteChannel|BufferedWriter)"))))
        .filteredOn(name -> !name.startsWith("linux."))
        .containsExactlyInAnyOrder(
            // The controller's only way to a sandbox.
            "reconcile.execute.Teardown",
            // What an operator has typed.
            "cli.node.RmCommand",
            "cli.node.QuarantineCommand",
            "cli.node.KeepCommand",
            "orchestrator.kubernetes.release.VolumeRelease",
            // The quarantine, the kept logs and the keep files.
            "store.Quarantine",
            "store.KeptLogStore",
            "store.LogKeeper",
            "store.LogLinker",
            "store.KeepFiles",
            // The state directory.
            "store.Journal",
            "store.JsonLines",
            "store.KeepList",
            "store.StateLock",
            "cli.node.ControlSocket",
            // It thaws what a kill has left frozen.
            "store.Freezes",
            // A new file that the operator has asked for.
            "util.console.ArchiveOutput",
            "plugin.quarantine.Download",
            // The private directory of kubectl's socket.
            "plugin.api.KubectlProxy");
  }

  /** The plugin imports only model and util, so these are all its ways to a local file. */
  @Test
  void thePluginWritesOnlyWhatItExports() {
    assertThat(
            callersOf(
                calls(
                        "java.nio.file.Files",
                        "write.*|create.*|copy|set.*|new(OutputStream|ByteChannel|BufferedWriter)")
                    .or(calls("java.io.(FileOutputStream|FileWriter|RandomAccessFile)", "<init>"))
                    .or(calls("java.nio.channels.FileChannel", "open"))
                    .or(calls("java.io.File", "(create|mkdir|set).*"))))
        .filteredOn(name -> name.matches("(plugin|model|util)[.].*"))
        .containsExactlyInAnyOrder(
            "plugin.quarantine.Download",
            "util.console.ArchiveOutput",
            "plugin.api.KubectlProxy",
            // Standard output and standard error.
            "util.console.Output");
  }

  /** Outermost classes, without the project's prefix. */
  private static List<String> callersOf(DescribedPredicate<JavaAccess<?>> targets) {
    return PRODUCT.stream()
        .filter(type -> type.getAccessesFromSelf().stream().anyMatch(targets))
        .map(type -> type.getName().replace("io.sandsweep.", "").replaceFirst("\\$.*", ""))
        .distinct()
        .toList();
  }

  @Test
  void verdictsPlansAndTheControllerHaveNoClockAndNoIo() {
    noClasses()
        .that()
        .haveNameMatching(
            ".*(Verdicts.*|\\.reconcile\\.(plan\\..*|state\\..*|(?!EffectRunner|Scan)[A-Z].*))")
        .should()
        .accessTargetWhere(
            calls("java.time.Instant", "now")
                .or(calls("java.lang.System", "nanoTime|currentTimeMillis"))
                .or(calls("io.sandsweep.linux.*[.](Fd|Directory|Proc|Host)", ".*"))
                .or(calls("io.sandsweep.linux.*[.](MountTable|Cgroup|Namespaces)", "read")))
        .check(PRODUCT);
  }

  private static DescribedPredicate<JavaAccess<?>> calls(String owner, String method) {
    return DescribedPredicate.describe(
        "it is " + owner + "." + method,
        access ->
            access.getTargetOwner().getName().matches(owner) && access.getName().matches(method));
  }
}
