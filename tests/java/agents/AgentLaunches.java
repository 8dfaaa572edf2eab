// modes: default
// Starts the VM that runs it again, with agents, and shows what those see of the classes that are loaded.
import java.io.*;
import java.lang.classfile.*;
import java.lang.constant.ClassDesc;
import java.lang.instrument.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.security.ProtectionDomain;
import java.util.*;
import java.util.jar.*;

public class AgentLaunches {
    public static class Agent implements ClassFileTransformer {
        final String from, to;

        Agent(String from, String to) {
            this.from = from;
            this.to = to;
        }

        public static void premain(String arguments, Instrumentation agent) {
            System.out.println("premain " + arguments + " " + agent.isRetransformClassesSupported() + " " + agent.isRedefineClassesSupported());
            String[] words = arguments.split("=");
            agent.addTransformer(new Agent(words[0], words[1]), agent.isRetransformClassesSupported());
            System.getProperties().put("agent" + agent.isRetransformClassesSupported(), agent);
        }

        public static void agentmain(String arguments) {
            System.out.println("agentmain '" + arguments + "'");
        }

        @Override
        public byte[] transform(Module module, ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] file) {
            if (!name.endsWith("$Main") && !name.equals("javax/naming/CompoundName")) return null;
            System.out.println(List.of(from, name, "" + module.getName(), loader != null, domain != null, redefined != null));
            return new String(file, StandardCharsets.ISO_8859_1).replace(from, to).getBytes(StandardCharsets.ISO_8859_1);
        }
    }

    public static class Booted {}

    public static class Main {
        static String word() { return "<one>"; }

        public static void main(String[] args) throws Exception {
            Class.forName("javax.naming.CompoundName");
            System.out.println(word() + " " + (Class.forName("AgentLaunches$Booted").getClassLoader() == null));
            if (System.getProperties().get("agenttrue") instanceof Instrumentation agent) {
                agent.retransformClasses(Main.class);
                System.out.println(word());
            }
        }
    }

    public static class Wrapped {
        static native int answer();

        @SuppressWarnings("restricted")
        public static void main(String[] args) {
            System.load(Path.of("answer.so").toAbsolutePath().toString());
            System.out.println(answer());
        }
    }

    /** Renames the native method, and puts one in its place that adds one. */
    public static class Wrapper implements ClassFileTransformer {
        public static void premain(String arguments, Instrumentation agent) {
            Wrapper wrapper = new Wrapper();
            agent.addTransformer(wrapper);
            agent.setNativeMethodPrefix(wrapper, "wrapped_");
        }

        @Override
        public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] file) {
            if (!name.endsWith("$Wrapped")) return null;
            return ClassFile.of().transformClass(ClassFile.of().parse(file), (builder, element) -> {
                if (element instanceof MethodModel method && method.methodName().equalsString("answer")) {
                    builder.withMethod("wrapped_answer", method.methodTypeSymbol(), method.flags().flagsMask(), _ -> {});
                    builder.withMethodBody("answer", method.methodTypeSymbol(), ClassFile.ACC_STATIC, code -> code
                        .invokestatic(ClassDesc.ofInternalName(name), "wrapped_answer", method.methodTypeSymbol()).iconst_1().iadd().ireturn());
                } else {
                    builder.with(element);
                }
            });
        }
    }

    static void jar(String name, String attributes, Class<?>... classes) throws IOException {
        Manifest manifest = new Manifest(new ByteArrayInputStream(("Manifest-Version: 1.0\n" + attributes + "\n").getBytes()));
        try (JarOutputStream jar = new JarOutputStream(new FileOutputStream(name), manifest)) {
            for (Class<?> member : classes) {
                jar.putNextEntry(new JarEntry(member.getName() + ".class"));
                member.getResourceAsStream(member.getName() + ".class").transferTo(jar);
            }
        }
    }

    static void run(boolean showsOutput, String... arguments) throws Exception {
        List<String> own = List.of(Files.readString(Path.of("/proc/self/cmdline")).split("\0"));
        List<String> command = new ArrayList<>(own.subList(0, own.indexOf("-cp")));
        command.addAll(List.of(arguments));
        Process child = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        String output = new String(child.getInputStream().readAllBytes());
        System.out.println((showsOutput ? output : "") + "status " + child.waitFor());
    }

    public static void main(String[] args) throws Exception {
        jar("boot part.jar", "", Booted.class);
        jar("once.jar", "Premain-Class: AgentLaunches$Agent\nCan-Redefine-Classes: TRUE", Agent.class);
        jar("again.jar", "Premain-Class: AgentLaunches$Agent\nCan-Retransform-Classes: true\nBoot-Class-Path: boot%20part.jar");
        jar("main.jar", "Main-Class: AgentLaunches$Main", Main.class, Booted.class, AgentLaunches.class);
        jar("both.jar", "Main-Class: AgentLaunches$Main\nLauncher-Agent-Class: AgentLaunches$Agent", Main.class, Booted.class, Agent.class);

        run(true, "-javaagent:once.jar=<one>=<two>", "-javaagent:again.jar=<two>=<2nd>", "-jar", "main.jar");
        run(true, "-jar", "both.jar");
        run(false, "-javaagent:nowhere.jar", "-jar", "main.jar");
        run(false, "-javaagent:main.jar", "-jar", "main.jar");

        Files.writeString(Path.of("answer.c"), "int Java_AgentLaunches_00024Wrapped_answer() { return 41; }");
        new ProcessBuilder("cc", "-shared", "-fPIC", "-o", "answer.so", "answer.c").inheritIO().start().waitFor();
        jar("wrap.jar", "Premain-Class: AgentLaunches$Wrapper\nCan-Set-Native-Method-Prefix: true", Wrapper.class, Wrapped.class, AgentLaunches.class);
        run(true, "--enable-native-access=ALL-UNNAMED", "-javaagent:wrap.jar", "-cp", "wrap.jar", "AgentLaunches$Wrapped");

        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        Process tool = new ProcessBuilder(jcmd, "" + ProcessHandle.current().pid(), "Thread.print").start();
        System.out.println("jcmd " + new String(tool.getInputStream().readAllBytes()).contains("at AgentLaunches.main(") + " " + tool.waitFor());
    }
}
