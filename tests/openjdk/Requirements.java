import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;

/**
 * Answers the tests' {@code @requires} clauses, in place of OpenJDK's class, which asks HotSpot's WhiteBox. The
 * answers are those of a release build of the stock JVM, for both JVMs, so that Calix is spared no test here.
 */
public class Requirements implements Callable<Map<String, String>> {
    private static final String TRUE = """
        vm.flagless vm.continuations vm.compiler1.enabled vm.compiler2.enabled vm.hasJFR vm.jvmti vm.gc.G1 vm.gc.Z""";
    private static final String FALSE = "vm.debug vm.musl vm.graal.enabled java.enablePreview jdk.static";

    @Override
    public Map<String, String> call() {
        var answers = new HashMap<>(Map.of("sun.arch.data.model", "64", "vm.bits", "64", "vm.cpu.features", "avx2"));
        for (String name : TRUE.split(" ")) answers.put(name, "true");
        for (String name : FALSE.split(" ")) answers.put(name, "false");
        return answers;
    }
}
