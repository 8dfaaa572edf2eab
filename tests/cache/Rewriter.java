import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;

/** An agent that gives a class of {@code Warm} another literal, once it is loaded. */
public class Rewriter {
    public static void premain(String options, Instrumentation instrumentation) throws Exception {
        try (InputStream in = ClassLoader.getSystemResourceAsStream("Warm$Salt.class")) {
            byte[] bytes = in.readAllBytes();
            bytes[new String(bytes, StandardCharsets.ISO_8859_1).indexOf("\1#Eg")]++;
            instrumentation.redefineClasses(new ClassDefinition(Class.forName("Warm$Salt"), bytes));
        }
    }
}
